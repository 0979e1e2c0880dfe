"""The explorer page, in headless Chromium."""

import os
import shutil

import numpy as np
import pytest
from planted import sense_of
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec
from mpsg_gensim.explore import write_explorer

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage"
)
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


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium, driver = (
        next(filter(None, map(shutil.which, names)), None),
        shutil.which("chromedriver"),
    )
    if not (chromium and driver):
        (pytest.fail if "CI" in os.environ else pytest.skip)("needs Chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, path, fragment="", width=1200):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.browser.get("about:blank")
        self.browser.get(path.as_uri() + fragment)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def search(self, query):
        # Not send_keys, which cannot type every character.
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.browser.execute_script(script, self.find("#search"), query)

    def wait_for(self, word):
        WebDriverWait(self.browser, 20, 0.02).until(lambda _: self.texts("h1") == [word])


@pytest.fixture
def page(browser):
    yield Page(browser)
    # A script error shows here, and so does any request, which the page's policy blocks.
    assert browser.get_log("browser") == []


def write_corpus(path, sentences):
    path.write_text("".join(" ".join(tokens) + "\n" for tokens in sentences), "utf-8")
    return path


@pytest.fixture(scope="module")
def explorer(model, planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    corpus = write_corpus(folder / "corpus.txt", planted)
    write_explorer(model, folder / "page.html", corpus_file=corpus, topn=2)
    return folder / "page.html"


def test_search_shows_priors_neighbours_and_examples(page, explorer, model):
    page.open(explorer)
    assert sorted(page.texts("#words a")) == ["bank", "crane"]
    for word in ("crane", "bank"):
        page.search("")
        page.find("#search").send_keys(word[:3].upper(), Keys.ENTER)
        page.wait_for(word)
    priors = [float(text.rstrip("%")) / 100 for text in page.texts(".prior")]
    assert priors == pytest.approx([sense.prior for sense in model.wv.senses("bank")], abs=1e-3)
    for topic in ("money", "river"):
        sense = sense_of(model, "bank", topic)
        card = f"section:nth-of-type({sense.index + 1})"
        nearest = [key.removesuffix("#0") for key, _ in model.wv.most_similar_senses(sense, topn=8)]
        assert page.texts(f"{card} .neighbours a") == nearest
        assert page.texts(f"{card} mark") == ["bank"] * 3
        assert all(topic in text for text in page.texts(f"{card} li, {card} .contexts"))


def test_neighbours_click_through_and_back(page, explorer):
    page.open(explorer, "#word=bank&sense=1")
    assert page.texts(".chosen h2") == ["bank#1"]
    link = page.find(".neighbours a")
    neighbour = link.text
    link.click()
    page.wait_for(neighbour)
    assert len(page.texts(".neighbours > *")) == 8
    page.browser.back()
    page.wait_for("bank")


def test_a_link_leads_to_the_very_sense(page, tmp_path):
    (tmp_path / "vectors").write_text("a#0 1 0\na#1 0 1\nb#0 -1 0\nb#1 1 0.1\n")
    inventory = "a#0\t0.6\na#1\t0.4\nb#0\t0.6\nb#1\t0.4\n"
    (tmp_path / "vectors.inventory.csv").write_text(inventory)
    wv = MultiKeyedVectors.load_word2vec_format(tmp_path / "vectors", no_header=True, senses=True)
    write_explorer(wv, tmp_path / "page.html")
    page.open(tmp_path / "page.html", "#word=a")
    page.find(".neighbours a").click()
    page.wait_for("b")
    assert page.texts(".chosen h2") == ["b#1"]


def test_absent_words_are_explained(page, explorer):
    page.open(explorer, "#word=nonesuch%E0")
    assert page.texts("main .note") == ["This word is not in the page."]
    page.search("nonesuch")
    assert page.find("#status").text.startswith("No match")
    page.search("bank#1")
    assert page.texts("#words a") == ["bank"]


def test_on_a_phone_the_list_folds_and_nothing_overflows(page, explorer):
    page.open(explorer, "#word=bank", width=360)
    assert not page.find("#words").is_displayed()
    page.find("#browse").click()
    page.find("#words a[href='#word=crane']").click()
    page.wait_for("crane")
    assert not page.find("#words").is_displayed()
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 360


def test_text_stays_text(page, tmp_path):
    corpus = write_corpus(tmp_path / "corpus.txt", [ODD_WORDS] * 5)
    model = MultiPrototypeWord2Vec(corpus_file=corpus, vector_size=4, workers=1)
    write_explorer(model, tmp_path / "page.html", corpus_file=corpus)
    page.open(tmp_path / "page.html")
    assert sorted(page.texts("#words a")) == sorted(ODD_WORDS)
    for word in ODD_WORDS:
        page.search(word)
        page.find("#words a").click()
        page.wait_for(word)
        assert page.texts(".examples li") == [" ".join(ODD_WORDS)]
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
        write_explorer(model, "nowhere://page.html", corpus_file="missing.txt")
