"""The explorer page, in browsers."""

import re
import shlex
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from browsers import browser as browser
from browsers import page as page
from planted import sense_of
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from mpsg_gensim import Documents, MultiKeyedVectors, MultiPrototypeWord2Vec
from mpsg_gensim.analysis import ambiguous_words
from mpsg_gensim.explore import write_explorer

TWO_WORDS = ["a#0 1 0", "a#1 0 1", "b#0 -1 0", "b#1 1 0.1"]
ODD_WORDS = [
    "</script><script>document.title='x'</script>",
    "<!--<script>",
    "<b>&amp;",
    "$data${style}",
    "__proto__",
    "50%+a=b&sense=1",
    "c#",
    "issue#1",
    "שלום",
    "Café😀",
]


def search(page, query):
    # Not send_keys, which cannot type every character.
    script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
    page.browser.execute_script(script, page.find("#search"), query)


def enter(page, query):
    search(page, query)
    page.find("#search").send_keys(Keys.ENTER)


def write_corpus(path, sentences):
    path.write_text("".join(" ".join(tokens) + "\n" for tokens in sentences), "utf-8")
    return path


@pytest.fixture(scope="module")
def explorer(model, planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    corpus = write_corpus(folder / "corpus.txt", planted)
    write_explorer(model, folder / "page.html", corpus_file=corpus, topn=2)
    return folder / "page.html"


def test_a_word_shows_its_labels_shares_neighbours_and_examples(page, explorer, model, planted):
    page.open(explorer)
    assert sorted(page.texts("#words a")[:2]) == ["bank", "crane"]
    for word in ("crane", "bank"):
        enter(page, word.upper())
        page.wait_for(word)
    senses = model.wv.senses("bank")
    assert page.texts("h2") == [f"bank#{sense.label}" for sense in senses]
    assert page.texts(".prior") == [f"{s.prior:.0%} of the word's uses in training" for s in senses]
    for topic in ("money", "river"):
        sense = sense_of(model, "bank", topic)
        card = f"section:nth-of-type({sense.index + 1})"
        nearest = [key.removesuffix("#0") for key, _ in model.wv.most_similar_senses(sense, topn=8)]
        assert page.texts(f"{card} .neighbours a") == nearest
        assert page.texts(f"{card} mark") == ["bank"] * 3
        assert all(topic in text for text in page.texts(f"{card} q, {card} .contexts bdi"))
        assert len(page.texts(f"{card} .contexts bdi")) == 8
        uses = sum("bank" in tokens and topic in tokens[0] for tokens in planted)
        assert page.texts(f"{card} header p") == [f"{uses} uses in the corpus"]
    for text, source in zip(page.texts("q"), page.texts("cite"), strict=True):
        assert " ".join(planted[int(source.removeprefix("corpus.txt, line ")) - 1]) == text


def test_every_split_word_has_examples_and_every_word_is_found(page, model, planted, tmp_path):
    rows = [{"key": f"post {n}", "body": " ".join(tokens)} for n, tokens in enumerate(planted)]
    posts = Documents(rows, text="body", id="key")
    write_explorer(model, tmp_path / "page.html", sentences=posts, topn=1)
    for word in ("bank", "crane"):
        page.open(tmp_path / "page.html", f"#word={word}")
        assert page.texts("mark") == [word] * 6
        assert page.texts("q")[0] == rows[int(page.texts("cite")[0].split()[-1])]["body"]
        assert not page.texts(".shortfall")
    enter(page, rarest := model.wv.index_to_key[-1])
    page.wait_for(rarest)
    assert len(page.texts(".neighbours a")) == 8
    assert "has examples only for" in page.find(".shortfall").text


def test_a_page_says_what_it_has_no_room_for(page, model, tmp_path, monkeypatch):
    monkeypatch.setattr("mpsg_gensim.explore._FAMILIAR_WORDS", 20)
    monkeypatch.setattr("mpsg_gensim.explore._FOUND_WORDS", 50)
    write_explorer(model, tmp_path / "page.html", topn=1)
    page.open(tmp_path / "page.html", f"#word={model.wv.index_to_key[49]}")
    assert "has neighbours only for" in page.find(".shortfall").text
    enter(page, model.wv.index_to_key[50])
    assert "not among the 50 words" in page.find(".absent").text


def test_counts_are_exact_beyond_the_sample(page, model, planted, tmp_path, monkeypatch):
    monkeypatch.setattr("mpsg_gensim.analysis._evidence._MOST_SAMPLED", 50)
    uses = sorted(tokens for tokens in planted if "bank" in tokens)
    write_explorer(model, tmp_path / "page.html", sentences=uses)
    page.open(tmp_path / "page.html", "#word=bank")
    note = page.texts("section header p")[sense_of(model, "bank", "river").index]
    expected = sum("river" in tokens[0] for tokens in uses)
    assert note == f"{expected} uses in the corpus"
    enter(page, "crane")
    assert page.texts("section header p") == ["No use of it was found in the corpus."] * 2


def test_addresses_and_search_take_cases_keys_and_labels(page, explorer, model):
    label = model.wv.senses("bank")[1].label
    for address in (f"word=Bank&sense={label}", "word=bank%231", f"BANK#{label.upper()}"):
        page.open(explorer, f"#{address}")
        assert page.texts(".chosen h2") == [f"bank#{label}"]
    for query in ("bank#1", f" Bank#{label} "):
        enter(page, "crane")
        enter(page, query)
        assert page.texts(".chosen h2") == [f"bank#{label}"]
    search(page, label)
    assert page.texts("#words a")[0] == label
    assert f"bank#{label}" in page.texts("#words a")


@pytest.mark.parametrize("query", ["ban", "bnak", "cran", "crane bank", "b\u00e4nk"])
def test_only_an_exact_match_opens_and_the_rest_gets_suggestions(page, explorer, query):
    page.open(explorer)
    enter(page, query)
    page.wait_for(query)
    assert page.find(".absent").text.startswith("This is not one of the model's 122 words.")
    assert page.texts(".meant a")[0] == ("crane" if query.startswith("c") else "bank")


def test_a_missing_sense_is_not_taken_for_another(page, explorer, model):
    page.open(explorer, "#word=bank&sense=7")
    assert "no sense with this number or label" in page.find(".absent").text
    assert page.texts(".meant a") == [f"bank#{sense.label}" for sense in model.wv.senses("bank")]
    page.open(explorer, "#word=nonesuch%E0")
    assert "5 times or more" in page.find(".absent").text


def test_the_keyboard_needs_few_keys(page, explorer):
    page.open(explorer, "#word=bank")
    assert page.press(Keys.TAB * 3) == page.find("main .neighbours a")
    page.press("/", "river1", Keys.ARROW_DOWN * 2)
    second = page.texts("#words a")[1]
    page.press(Keys.ENTER)
    page.wait_for(second)
    assert page.press(Keys.TAB) == page.find("main .neighbours a")


@pytest.mark.parametrize("width", [320, 1200])
def test_the_picture_names_senses_and_neighbours_without_overlap(page, explorer, model, width):
    page.open(explorer, "#word=bank", width)
    page.wait_until(lambda: page.texts("svg text"))
    senses = model.wv.senses("bank")
    assert page.texts("svg .sense") == [f"{sense.label} {sense.prior:.0%}" for sense in senses]
    script = "return [...document.querySelectorAll('svg text')].map(e => e.getBoundingClientRect())"
    boxes = page.browser.execute_script(script)
    assert len(boxes) == 12
    assert all(box["left"] >= 0 and box["right"] <= width for box in boxes)
    for a, b in combinations(boxes, 2):
        gaps = a["left"] - b["right"], b["left"] - a["right"], abs(a["top"] - b["top"]) - 14
        assert max(gaps) >= 0


def test_neighbours_click_through_and_back(page, explorer):
    page.open(explorer, "#word=bank&sense=1")
    assert page.texts(".chosen .key") == ["bank#1"]
    link = page.find(".neighbours a")
    neighbour = link.text
    link.click()
    page.wait_for(neighbour)
    assert len(page.texts(".neighbours > *")) == 8
    page.browser.back()
    page.wait_for("bank")


def test_a_link_leads_to_the_very_sense(page, tmp_path):
    page.open(explorer_of(TWO_WORDS, tmp_path), "#word=a")
    page.find(".neighbours a").click()
    page.wait_for("b")
    assert page.texts(".chosen .key") == ["b#1"]


def test_on_a_phone_the_list_folds_and_nothing_overflows(page, explorer):
    page.open(explorer, "#word=bank", width=360)
    assert not page.find("#words").is_displayed()
    enter(page, "river1")
    assert not page.find("#words").is_displayed()
    page.find("#browse").click()
    page.find("#words a[href='#word=crane']").click()
    page.wait_for("crane")
    assert not page.find("#words").is_displayed()
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 360


def test_on_a_phone_the_list_gives_way_to_a_tap_and_to_the_keyboard(page, explorer):
    page.open(explorer, "#word=bank", width=360)
    page.find("#browse").click()
    tap = webdriver.ActionChains(page.browser)
    tap.w3c_actions.pointer_action.move_to_location(5, 790).click()
    tap.perform()
    assert not page.find("#words").is_displayed()
    page.find("#browse").click()
    assert page.shows(page.press(Keys.TAB))
    assert page.find("#words").is_displayed()
    while (focused := page.press(Keys.TAB)).text != "About this page":
        assert page.shows(focused)
    assert not page.find("#words").is_displayed()


def test_a_second_click_on_the_map_leads_to_the_sense_again(page, explorer):
    page.open(explorer, "#word=bank", width=360)
    for _ in range(2):
        page.browser.execute_script("scrollTo(0, 0); document.activeElement.blur()")
        page.wait_until(lambda: page.texts("svg .sense"))
        page.find("svg a:nth-of-type(2) circle").click()
        page.wait_until(lambda: "chosen" in page.press().get_attribute("class"))
        assert page.shows(page.find(".chosen .use"))


def explorer_of(vectors, folder):
    """For senses such as `a#0 1 0`, of which each word has two."""
    (folder / "vectors").write_text("\n".join(vectors))
    inventory = (f"{line.split()[0]}\t{0.6 if '#0' in line else 0.4}\n" for line in vectors)
    (folder / "vectors.inventory.csv").write_text("".join(inventory))
    wv = MultiKeyedVectors.load_word2vec_format(folder / "vectors", no_header=True, senses=True)
    write_explorer(wv, folder / "page.html")
    return folder / "page.html"


def test_the_map_names_each_neighbouring_sense_once(page, tmp_path):
    page.open(explorer_of(TWO_WORDS, tmp_path), "#word=a")
    page.wait_until(lambda: page.texts("svg text"))
    mapped = page.texts("svg text:not(.sense)")
    assert len(mapped) == 2
    assert sorted(mapped) == sorted(set(page.texts("section .neighbours a")))


def test_a_misspelling_offers_the_word_that_was_meant_first(page, tmp_path):
    wv, words = MultiKeyedVectors(2), ["able", "maple", "naples", "staple", "ample", "apple"]
    wv.add_vectors(words, np.random.default_rng(0).normal(size=(6, 2)))
    write_explorer(wv, tmp_path / "page.html")
    page.open(tmp_path / "page.html")
    enter(page, "aple")
    assert page.texts("#words a")[0] == page.texts(".meant a")[0] == "apple"
    assert sorted(page.texts("#words a")) == sorted(words)


def test_the_page_says_what_it_shows_and_how_to_see_more(page, model, planted, tmp_path):
    model.save(tmp_path / "Jo's.model")
    model, word = MultiPrototypeWord2Vec.load(tmp_path / "Jo's.model"), model.wv.index_to_key[-1]
    corpus = write_corpus(tmp_path / "texts.txt", planted)
    write_explorer(model, tmp_path / "page.html", corpus_file=corpus, topn=1)
    assert tmp_path.name not in (tmp_path / "page.html").read_text("utf-8")
    page.open(tmp_path / "page.html", f"#word={word}")
    command = page.find(".shortfall").text.partition("run: ")[2]
    assert shlex.split(command)[:4] == ["mpsg", "senses", "Jo's.model", word]
    page.find("footer a").click()
    page.wait_for("Word senses")
    assert page.texts(".origin bdi") == ["Jo's.model", "texts.txt"]
    assert "122 words, 2 of them with several senses" in page.find(".origin").text
    assert "word#label" in page.find("main .note").text
    name = page.find(".front .neighbours a").text
    page.find(".front .neighbours a").click()
    page.wait_until(lambda: page.texts(".chosen h2") == [name])


def test_a_formula_is_quoted_once_and_does_not_lead_the_page(page, model, planted, tmp_path):
    first, second = (word for word, _ in ambiguous_words(model))
    formula = next(tokens for tokens in planted if first in tokens)
    near_copies = [[*formula, f"food{n}", f"music{n}"] for n in range(20)]
    text = [tokens for tokens in planted if first not in tokens] + near_copies
    write_explorer(model, tmp_path / "page.html", sentences=text)
    page.open(tmp_path / "page.html")
    assert page.texts(".front h2")[:2] == page.texts("#words a")[:2] == [second, first]
    enter(page, first)
    assert page.texts("mark") == [first]


def test_the_addresses_in_the_manual_open(page, explorer):
    manual = (Path(__file__).parents[2] / "docs" / "understanding.md").read_text("utf-8")
    addresses = re.findall(r"`senses\.html(#.*?)`", manual)
    assert addresses
    for address in addresses:
        page.open(explorer, address)
        assert page.texts(".chosen .key") == ["bank#1"]


def test_text_stays_text(page, tmp_path):
    corpus = write_corpus(tmp_path / "corpus.txt", [ODD_WORDS] * 5)
    model = MultiPrototypeWord2Vec(corpus_file=corpus, vector_size=4, workers=1)
    write_explorer(model, tmp_path / "page.html", corpus_file=corpus)
    page.open(tmp_path / "page.html")
    assert sorted(page.texts("#words a")) == sorted(ODD_WORDS)
    for word in ODD_WORDS:
        search(page, word)
        page.find("#words a").click()
        page.wait_for(word)
        assert page.texts(".examples q") == [" ".join(ODD_WORDS)]
        assert page.texts("mark") == [word]
        assert len(page.texts("script, b")) == 2


def test_a_long_list_of_numbers_comes_in_parts(page, tmp_path):
    wv = MultiKeyedVectors(4)
    wv.add_vectors([*range(249), "\udc80"], np.random.default_rng(0).normal(size=(250, 4)))
    write_explorer(wv, tmp_path / "page.html")
    page.open(tmp_path / "page.html")
    assert page.texts("#words a") == [str(number) for number in range(200)]
    page.find("#more").click()
    assert len(page.browser.find_elements(By.CSS_SELECTOR, "#words a")) == 250
    assert not page.find("#more").is_displayed()


def test_a_failure_leaves_the_earlier_page(model, tmp_path):
    path = tmp_path / "page.html"
    path.write_text("earlier")
    with pytest.raises(TypeError, match="existing file"):
        write_explorer(model, path, corpus_file=tmp_path / "missing.txt")
    with pytest.raises(ValueError, match="topn"):
        write_explorer(model, path, topn=0)
    with pytest.raises(ValueError, match="train the model"):
        write_explorer(MultiPrototypeWord2Vec(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_uri_is_checked_before_the_corpus_is_read(model):
    with pytest.raises(ValueError, match="cannot write nowhere://"):
        write_explorer(model, "nowhere://page.html", sentences=map(pytest.fail, ["it was read"]))
