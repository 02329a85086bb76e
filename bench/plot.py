"""The plot of cost against queue length, as SVG."""

import math

LEFT, RIGHT, TOP, BOTTOM = 60, 500, 40, 240


def draw(costs: dict[int, tuple[float, float]]) -> str:
    first, last = math.log10(min(costs)), math.log10(max(costs))
    step = math.ceil(max(max(pair) for pair in costs.values()) / 4 / 25) * 25
    across = {length: LEFT + (RIGHT - LEFT) * (math.log10(length) - first) / (last - first or 1) for length in costs}

    def height(cost: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * cost / (4 * step)

    shapes = ['<rect width="600" height="290" fill="white"/>',
              f'<text x="{LEFT}" y="22">The controller\'s CPU time, in microseconds</text>',
              f'<text x="{(LEFT + RIGHT) / 2}" y="280" text-anchor="middle">Waiting jobs</text>']
    for cost in range(0, 5 * step, step):
        shapes += [f'<path d="M{LEFT} {height(cost):.0f}H{RIGHT}" stroke="#ddd"/>',
                   f'<text x="{LEFT - 8}" y="{height(cost) + 4:.0f}" text-anchor="end">{cost}</text>']
    shapes += [f'<text x="{x:.0f}" y="258" text-anchor="middle">{length:,}</text>' for length, x in across.items()]
    for which, (name, colour) in enumerate((("a submission", "#1769aa"), ("a placement", "#c2410c"))):
        points = [(across[length], height(pair[which])) for length, pair in costs.items()]
        line = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
        shapes += [f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>',
                   f'<text x="{RIGHT + 10}" y="{points[-1][1] + 4:.0f}" fill="{colour}">{name}</text>']
        shapes += [f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3" fill="{colour}"/>' for x, y in points]
    return ('<svg xmlns="http://www.w3.org/2000/svg" width="600" height="290" font-family="sans-serif" '
            'font-size="13">\n' + "\n".join(shapes) + "\n</svg>\n")
