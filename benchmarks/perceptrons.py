"""The three perceptrons beside the default net, and how their cost grows with the notes.

python benchmarks/perceptrons.py
"""

from functools import partial

from timing import cpu_s

from melodia.analysis import Attributes
from melodia.nets.net import DEFAULT_NET, SHIPPED_NETS, load_net
from rules import two_hands

usual, large = (Attributes(two_hands(count)) for count in (2_500, 25_000))
times_s = {
    name: [cpu_s(partial(load_net(name).deviations, each)) for each in (usual, large)]
    for name in SHIPPED_NETS
}
for name, (usual_s, large_s) in times_s.items():
    share, growth = usual_s / times_s[DEFAULT_NET][0], large_s / usual_s
    print(f"{name:22} {share:.2f} of the default's time; ten times the notes: x{growth:.1f}")
