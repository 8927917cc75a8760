"""Textbook examples, through the code that scoring and the baselines use."""

import numpy as np
from pytest import approx

from sdml.model.bayes import gaussian_log_density, log_odds, m_estimate, posterior
from sdml.model.evaluation.baselines import multinomial, multinomial_likelihoods


def test_a_positive_test_for_a_rare_illness_gives_a_normalized_posterior():
    odds = log_odds(0.008, np.log(0.98 / 0.03))
    assert (posterior(odds), posterior(-odds)) == approx((0.21, 0.79), abs=0.005)


def test_categorical_likelihoods_multiply():
    first, second = np.array([1 / 6, 1 / 6, 5 / 6, 1 / 3]), np.array([4 / 9, 1 / 3, 1 / 3, 2 / 3])
    odds = log_odds(0.4, np.log(first / second).sum())
    assert np.exp(odds) == approx(0.0030864 / 0.0197531, rel=1e-4)
    assert posterior(odds) == approx(0.0030864 / (0.0030864 + 0.0197531), rel=1e-4)


def test_multinomial_bayes_tells_odd_from_even_by_binary_digits():
    numbers = np.arange(1, 32)
    digits = np.array([[f"{number:05b}".count(digit) for digit in "01"] for number in numbers])
    odd = numbers % 2 == 1
    in_even, in_odd = multinomial_likelihoods(digits, odd, smoothing=0)
    assert (in_even[0], in_odd[0]) == approx((0.5733, 0.4), abs=5e-5)
    says_odd = log_odds(odd.mean(), multinomial(digits, odd, digits, smoothing=0)) > 0
    assert ((says_odd == odd).sum(), odd.sum()) == (21, 16)


def test_the_m_estimate_gives_an_unseen_value_a_share():
    assert m_estimate(0, 10, 2, 0.5) == approx(1 / 12)


def test_the_gaussian_uses_the_sample_deviation():
    samples = np.array([90, 125, 100, 150, 100, 120, 95, 90, 85])
    assert np.exp(gaussian_log_density(100, samples)) == approx(0.0180, abs=5e-5)
    peak = np.exp(gaussian_log_density(106.111, samples))
    assert 1 / (peak * np.sqrt(2 * np.pi)) == approx(21.327, abs=5e-4)


def test_huge_odds_neither_overflow_nor_underflow():
    assert posterior(np.array([-1e6, 1e6])).tolist() == [0, 1]
