"""The public way to hear how training goes."""

from small_models import TEXT, Callback, train_again, trained

from mpsg_gensim import ProgressCallback


def test_each_stage_is_heard_once_and_to_its_end():
    heard, unrelated = [], []
    callbacks = [ProgressCallback(heard.append), Callback(on_progress=unrelated.append)]
    train_again(trained(), epochs=2, callbacks=callbacks)
    stages = [progress.stage for progress in heard]
    assert stages == sorted(stages, reverse=True)
    last = {progress.stage: progress for progress in heard}
    assert last["words"].done == last["words"].total == 2 * len(TEXT)
    assert last["senses"].done == last["senses"].total > 0
    assert unrelated == []
