"""Doctor against its peers, as a picture for light and for dark pages."""

_INK = '#7d8590'  # a grey that stands out from both
_COLOURS = {'Doctor': '#2f81f7'}
_STYLE = {
    'font.size': 11,
    'font.family': 'sans-serif',
    'font.sans-serif': ['Helvetica', 'Arial', 'DejaVu Sans'],
    'text.color': _INK,
    'ytick.labelcolor': _INK,
    'svg.fonttype': 'none',
    'svg.hashsalt': 'doctor',  # the same figures give the same file
}


def draw(medians, path):
    """`medians` are milliseconds, by number of servers and by chain."""
    import matplotlib  # the tests try the command without it
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        picture = Figure((8, 2.1), layout='constrained')
        picture.suptitle(
            'Milliseconds to the last alarm of a failed host '
            '(median, real OpenStack; a scale for each size)',
            size='medium',
        )
        (panels,) = picture.subplots(
            1, len(medians), sharey=True, squeeze=False
        )
        for panel, count in zip(panels, medians, strict=True):
            _bars(panel, count, medians[count])
        panels[0].invert_yaxis()
        picture.savefig(path, transparent=True, metadata={'Date': None})


def _bars(panel, count, times):
    colours = [_COLOURS.get(chain, _INK) for chain in times]
    bars = panel.barh(list(times), list(times.values()), 0.65, color=colours)
    panel.bar_label(bars, fmt='{:,.0f}', padding=4)
    panel.set_xlim(0, 1.3 * max(times.values()))
    title = f'{count} server{"s" * (count > 1)}'
    panel.set_title(title, loc='left', size='medium', weight='bold')
    panel.set_xticks([])
    panel.tick_params(length=0, pad=8)
    panel.spines[:].set_visible(False)
