"""`robust-svar demo`: what cleaning does, on the bundled US macro data."""

from robust_svar.cli.flags import flag_excerpt
from robust_svar.cli.terminal import show

LAGS = 1
SLIPS = {"1972Q2": "gdp", "1988Q3": "inflation", "1999Q4": "consumption"}  # where a decimal point slips


def demo() -> None:
    """Fit US macro data in which three values are mistyped, find them, and forecast."""
    from robust_svar.datasets import load_macro
    from robust_svar.var import OLSVAR, SparseVAR

    true = load_macro()
    typed = true.copy()
    show(
        f"{true.shape[1]} US quarterly series, {true.index[0]} to {true.index[-1]}. We mistype three values:"
    )
    for quarter, series in SLIPS.items():
        value = true.loc[quarter, series]
        typed.loc[quarter, series] = 10 * value
        show(f"  {series} in {quarter}: {value:.2f} becomes {10 * value:.1f}")
    model = SparseVAR(LAGS).fit(typed)
    show(f"\n{model.summary()}\n\n{flag_excerpt(model.flags_)}")
    show("\nHow far the mistakes move the one-step predictions (root mean square, in series deviations)")
    for kind, misled in ((OLSVAR, OLSVAR(LAGS).fit(typed)), (SparseVAR, model)):
        moved = (misled.predict(true) - kind(LAGS).fit(true).predict(true)) / true.std()
        show(f"  {kind.__name__:<10}{(moved**2).mean().mean() ** 0.5:.3f}")
    show(f"\nForecast\n{model.forecast(4).round(2).to_string()}")
    show("\nNext: robust-svar fit YOUR_FILE.csv, or robust-svar --help")
