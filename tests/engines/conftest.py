import numpy as np
import pytest
import subject


@pytest.fixture(scope="session")
def assert_model_agrees():
    """Compares two runs' logits for the start of the test text. Skips without the model."""
    try:
        subject.folder()
    except OSError as error:
        pytest.skip(f"{subject.NAME} cannot be downloaded: {error}")

    def perplexity(logits):
        rows, following = logits[:-1].astype(np.float64), subject.tokens(len(logits))[1:]
        losses = np.log(np.exp(rows).sum(-1)) - rows[np.arange(len(rows)), following]
        return np.exp(losses.mean())

    def compare(stock, tuned, tolerance):
        difference, before, after = abs(tuned - stock).max(), perplexity(stock), perplexity(tuned)
        print(f"logits differ by {difference:.2g}; perplexity {before:.5f}, then {after:.5f}")
        assert difference < tolerance
        assert after == pytest.approx(before, rel=1e-3)
        assert before < 40  # the model reads English

    return compare
