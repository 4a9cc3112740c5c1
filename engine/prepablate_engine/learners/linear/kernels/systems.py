"""The linear systems of many subsets that each differ from one base by one set.

Vectors are (candidates, places): the working rows of up to 16 labels lie side by side. So a
label's dense product serves all candidates at once, and a set's sparse product all labels.
"""

from typing import NamedTuple

import numpy as np

from prepablate_engine.learners.compiling import Array, inlined, kernel, routine
from prepablate_engine.learners.linear.kernels.lanes import (
    LANES,
    fill,
    load,
    padded,
    store,
)
from prepablate_engine.learners.linear.kernels.panels import as_panels, multiply, select, sweep
from prepablate_engine.learners.linear.kernels.sparse import (
    Patterns,
    Scratch,
    clear,
    multiply_set,
    scratch_for,
)


class Systems(NamedTuple):
    """Each label's working rows, its expected support first, and the base's matrices on them."""

    bounds: Array
    """Where each label's places start. Multiples of 16."""
    pivots: Array
    """The size of each label's expected support."""
    instances: Array
    """The training row at each place."""
    signs: Array
    """The target at each place, and 0 in padding."""
    ridges: Array
    """λ over the cost at each place."""
    starts: Array
    """Where each label's matrix starts in `swept`, and in the blocks of K beside it."""
    swept: Array
    """K + λI, swept on the expected support."""


class Changes(NamedTuple):
    """How the candidates differ from the base."""

    patterns: Patterns
    sets: Array
    signs: Array
    """1 if the set is added, and -1 if it is left out."""


@kernel
def factorise(gram: Array, systems: Systems, blocks: Array) -> None:
    for label, pivots in enumerate(systems.pivots):
        instances = systems.instances[systems.bounds[label] : systems.bounds[label + 1]]
        block = as_panels(blocks, systems.starts[label], len(instances))
        swept = as_panels(systems.swept, systems.starts[label], len(instances))
        select(gram, instances, block, len(instances), 1)
        for i in range(block.size // LANES):
            store(swept, i, load(block, i))
        for i in range(len(instances)):
            swept[i // LANES, i, i % LANES] += systems.ridges[systems.bounds[label] + i]
        sweep(swept, pivots)


@kernel
def start_duals(systems: Systems, labels: Array, table: Array, duals: Array) -> None:
    for c in range(len(duals)):
        for label in range(len(labels)):
            slack = table[c, labels[label]]
            for place in places_of(systems, label):
                alpha = max(slack[np.uint64(systems.instances[place])], 0.0) / systems.ridges[place]
                duals[c, place] = systems.signs[place] * alpha


@kernel
def find_residuals(
    systems: Systems, blocks: Array, changes: Changes, active: Array, duals: Array, residuals: Array
) -> None:
    """y - Kβ - λβ on the working rows, in double precision."""
    for label in range(len(systems.pivots)):
        first, size = systems.bounds[label], systems.bounds[label + 1] - systems.bounds[label]
        block = as_panels(blocks, systems.starts[label], size)
        chosen = active_for(active, label)
        multiply(block, up_to(size), duals, chosen, first, residuals, first // LANES)
    scratch = scratch_for(changes.patterns, duals.dtype)
    for c in range(len(duals)):
        add_change(systems, changes, c, active[c], duals[c], residuals[c], scratch)
        for place in range(duals.shape[1]):
            residuals[c, place] = (
                systems.signs[place] - residuals[c, place] - systems.ridges[place] * duals[c, place]
            )


@kernel
def certify(
    gram: Array,
    systems: Systems,
    changes: Changes,
    active: Array,
    duals: Array,
    targets: Array,
    labels: Array,
    table: Array,
) -> Array:
    """Fill in the active rows of `SubsetFits.table`, and return their squared residuals."""
    flat = table.reshape(len(table), table[0].size)
    for label in range(len(labels)):
        first, last = systems.bounds[label], systems.bounds[label + 1]
        chosen, at = active_for(active, label), labels[label] * table.shape[2] // LANES
        multiply(gram, systems.instances[first:last], duals, chosen, first, flat, at)
    squares = np.zeros(active.shape)
    scratch = scratch_for(changes.patterns, duals.dtype)
    scaled = np.empty(padded(targets.shape[1]))
    for c in range(len(duals)):
        _multiply_change(systems, changes, c, active[c], duals[c], scratch, True)
        pattern_of = changes.patterns.of_instance[changes.sets[c]]
        for label in range(len(labels)):
            if active[c, label]:
                fit, y = table[c, labels[label]], targets[label]
                for i in range(len(pattern_of)):
                    fit[i] += scratch.sums[pattern_of[i], label]
                fill(scaled, 0.0)
                for place in places_of(systems, label):
                    scaled[np.uint64(systems.instances[place])] += (
                        systems.ridges[place] * systems.signs[place] * duals[c, place]
                    )
                sums = 0.0
                for i in range(len(y)):
                    slack = 1 - y[i] * fit[i]
                    sums += 0 if scaled[i] == 0 and slack <= 0 else (slack - scaled[i]) ** 2
                    fit[i] = scaled[i] if scaled[i] > 0 else slack
                squares[c, label] = sums
    return squares


@routine
def add_change(
    systems: Systems,
    changes: Changes,
    c: int,
    active: Array,
    given: Array,
    out: Array,
    scratch: Scratch,
) -> None:
    """Add to `out` what candidate `c`'s set adds to the product of K and `given`."""
    if _multiply_change(systems, changes, c, active, given, scratch, False):
        pattern_of = changes.patterns.of_instance[changes.sets[c]]
        for label in range(len(active)):
            if active[label]:
                for place in places_of(systems, label):
                    out[place] += scratch.sums[
                        pattern_of[np.uint64(systems.instances[place])], label
                    ]


@routine
def _multiply_change(
    systems: Systems,
    changes: Changes,
    c: int,
    active: Array,
    given: Array,
    scratch: Scratch,
    everywhere: bool,
) -> bool:
    """Leave the product by pattern in `scratch`, and say whether any label was active."""
    count = 0
    for is_active in active:
        count += is_active
    if not count:
        return False
    pattern_of = changes.patterns.of_instance[changes.sets[c]]
    clear(changes.patterns, changes.sets[c], scratch, everywhere)
    for label in range(len(active)):
        if active[label]:
            for place in places_of(systems, label):
                pattern = pattern_of[np.uint64(systems.instances[place])]
                scratch.sums[pattern, label] += given[place]
                scratch.wanted[pattern] = True
    multiply_set(changes.patterns, changes.sets[c], changes.signs[c], scratch)
    return True


@routine
def active_for(active: Array, label: int) -> Array:
    candidates, count = np.empty(len(active), np.int64), 0
    for c in range(len(active)):
        candidates[count] = c
        count += active[c, label]
    return candidates[:count]


@routine
def up_to(count: int) -> Array:
    return np.arange(count)


@inlined
def places_of(systems: Systems, label: int) -> range:
    return range(np.uint64(systems.bounds[label]), np.uint64(systems.bounds[label + 1]))
