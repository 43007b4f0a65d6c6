"""Attention's search space.

A problem's key is, for example,

    {"op": "decode", "k_dtype": "f16", "v_dtype": "f16", "head_dim": 128, "value_dim": 128,
     "group": 4, "tokens": 1, "unrotated": false}

"op" is "decode" (one token), "batch" (2 to 16) or "prefill" (more), "tokens" is how many the timed
calls have, and "group" is q_heads / kv_heads. "unrotated" says that the calls have args.rotation.
An optional "threads" above 1 adds the axis of how threads split. The one size that varies is the
number of keys, which is also the size by which a plan selects a kernel. A "table" candidate differs
from its twin only if args.rotation has a table (see rope_attach_table).

To run one kernel alone, include templates/attention/apply.h, which defines every public call but
rope_attention_init. Call rope_attention_prepare(&plan, &spec) and rope_attention_force(&plan,
kernel). A fallback takes every spec and call. Any other kernel takes every call with its problem's
cache types, widths and "unrotated", if the call's tokens * group is on the same side of
ROPE_FEW_ROWS (32) as the problem's; it may refuse the rest with ROPE_BAD_ARGS. Calls on the same
side give the same bits with every kernel and number of threads.

For the error bound: Q times scale * log2(e) is rounded to f32, a score is an f32 sum in chains of
at most 64 terms, a weight is within 3e-7 of 2^(score - maximum) with that difference rounded to
f32, and a weight under 2^-90 of the largest may count as 0. Values are summed in f32 chains of at
most 512 cells, which are then added pairwise.
"""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from itertools import product

from gen.candidate import Candidate, Kernel, Record, constant
from gen.lists import FLOAT_BYTES
from gen.ops.attention.tiles import PAD, Product, Tile, few_row_tile, many_row_tile
from gen.targets import Target

FEW_ROWS = 32  # ROPE_FEW_ROWS
MAX_TILE_ROWS = 8  # ROPE_MAX_TILE_ROWS
BLOCKS_AND_PREFETCHES = ((8, 16), (16, 16), (32, 32), (8, 0), (8, 8))


@dataclass(frozen=True)
class Schedule:
    """The axes that are read at run time, in the order of job.h."""

    key_block: int = 16
    all_heads: bool = True
    prefetch: int = 16
    panel_rows: int = 528
    table: bool = False
    split_heads: bool = False

    @property
    def fields(self) -> tuple[int, ...]:
        return tuple(map(int, astuple(self)))


def _kernel(name: str, tiles: list[Tile], target: Target) -> Kernel:
    products = list(dict.fromkeys(each for tile in tiles for each in (tile.scores, tile.values)))
    size = sum(each.rows * each.columns for each in products)
    values = {"tiles": tiles, "products": products}
    return Kernel(name, target, "attention/kernel.c.j2", values, size)


def fallbacks(target: Target) -> list[Candidate]:
    """One kernel with several tiles, from which each call takes the one that suits it."""
    if target.only_dtype:
        return []
    few, many = (1, 2) if target.lanes == 1 else (4, 5 if target.indexed_lanes else 6)
    tiles = [few_row_tile("f32", "f32", few, target), many_row_tile(many, target)]
    if target.thorough:
        tiles += [few_row_tile(k_dtype, "f16", 4, target) for k_dtype in ("f16", "f32")]
        tiles += [tiles[-1].rotating("f16")]
        tiles += [few_row_tile("f32", "f32", rows, target) for rows in (1, 3)]
    kernel = _kernel(f"rope_attention_{target.name}_any", tiles, target)
    axes = {"target": target.name, "tile": "any"}
    return [Candidate(kernel.name, kernel, axes, ("ROPE_ANY",) * 6, Schedule(key_block=0).fields)]


def _read_as(key: Record, tensor: str, width: str) -> str:
    """The type in which a tile can read a tensor of the cache."""
    rotates = tensor == "k" and key["unrotated"]
    dtype = key[f"{tensor}_dtype"]
    return dtype if key[width] % PAD == 0 and not rotates else "f32"


def _searched_for_few(key: Record, target: Target) -> Iterator[Tile]:
    # A batch's winner also serves other numbers of tokens, so its rows must suit two of them.
    rows = key["group"] * min(key["tokens"], 2)
    heights = range(MAX_TILE_ROWS if target.registers > 16 else 5, 0, -1)
    by_cost = sorted(heights, key=lambda each: math.ceil(rows / each) * (each + 1))
    direct = _read_as(key, "k", "head_dim"), _read_as(key, "v", "value_dim")
    yield few_row_tile(*direct, by_cost[0], target)
    yield few_row_tile(*direct, by_cost[1], target)
    if direct != ("f32", "f32"):
        yield few_row_tile("f32", "f32", by_cost[0], target)


def _can_rotate(key: Record, tile: Tile) -> bool:
    """In registers. Each tile of rows rotates the keys again, so with more, packing is cheaper."""
    fits = key["k_dtype"] in FLOAT_BYTES and key["head_dim"] % (2 * PAD) == 0
    return bool(key["unrotated"] and fits and key["tokens"] * key["group"] <= 2 * tile.rows)


def _few_row_schedules(key: Record) -> Iterator[Schedule]:
    usual = [Schedule(block, prefetch=ahead) for block, ahead in BLOCKS_AND_PREFETCHES]
    yield from usual
    yield Schedule(64, all_heads=False, prefetch=64)
    if key["unrotated"]:
        yield replace(usual[0], table=True)
    if key.get("threads", 1) > 1:
        yield replace(usual[0], split_heads=True)


def _searched_for_many(target: Target) -> Iterator[Tile]:
    heights = (5, 4, 8) if target.indexed_lanes else (6, 4, 8 if target.registers > 16 else 5)
    return (many_row_tile(rows, target) for rows in heights)


def _many_row_schedules(key: Record) -> Iterator[Schedule]:
    yield Schedule()
    yield Schedule(prefetch=0)
    for rows in (192, 64):
        if rows < key["tokens"] * key["group"]:
            yield Schedule(panel_rows=rows)
    if key["unrotated"]:
        yield Schedule(table=True)


def _packs(key: Record, tensor: str, reader: Product) -> bool:
    unrotated = tensor == "k" and key["unrotated"] and not reader.rotates
    return bool(reader.many_rows or unrotated or reader.dtype != key[f"{tensor}_dtype"])


def _candidate(key: Record, tiles: list[Tile], schedule: Schedule, target: Target) -> Candidate:
    """It is named rope_attention_TARGET_PRODUCTS_SCHEDULE, where a product is FORM_DTYPE_TILE.
    Any tile after the first takes the calls that the first cannot."""
    tile = tiles[0]
    products = {"k": tile.scores, "v": tile.values}
    parts = dict.fromkeys(each.name for each in products.values())
    kernel = _kernel("_".join(["rope_attention", target.name, *parts]), tiles, target)
    packed = "".join(name for name, each in products.items() if _packs(key, name, each))
    axes: dict[str, str | int] = {
        "target": target.name,
        "tile": f"{tile.rows}x{tile.values.columns}",
        "packed": packed or "none",
        "prefetch": schedule.prefetch,
    }
    if tile.many_rows:
        axes["panel_rows"] = schedule.panel_rows
        name = f"{kernel.name}_r{schedule.panel_rows}_p{schedule.prefetch}"
    else:
        axes["key_block"] = schedule.key_block
        axes["order"] = "cells" if schedule.all_heads else "heads"
        axes["split"] = "heads" if schedule.split_heads else "keys"
        name = f"{kernel.name}_{axes['order']}_b{schedule.key_block}_p{schedule.prefetch}"
    if key["unrotated"]:
        axes["trig"] = "table" if schedule.table else "fly"
    name += "_table" * schedule.table + "_split" * schedule.split_heads
    kind = constant(key["op"]) + " + ROPE_ATTENTION_KINDS" * bool(key["unrotated"])
    dtypes = constant(key["k_dtype"]), constant(key["v_dtype"])
    row = (kind, *dtypes, int(key["head_dim"]), int(key["value_dim"]), int(key["group"]))
    return Candidate(name, kernel, axes, row, schedule.fields, needs_memory=schedule.table)


def candidates(key: Record, target: Target) -> Iterator[Candidate]:
    yield from fallbacks(target)
    if not target.thorough or target.only_dtype:
        return
    if key["tokens"] * key["group"] > FEW_ROWS:
        kernels = [[tile] for tile in _searched_for_many(target)]
        schedules, common = list(_many_row_schedules(key)), 1
    else:
        kernels = [[tile] for tile in _searched_for_few(key, target)]
        if _can_rotate(key, kernels[0][0]):
            kernels.insert(0, [kernels[0][0].rotating(key["k_dtype"]), *kernels[0]])
        schedules, common = list(_few_row_schedules(key)), 3
    # Every kernel takes the first few schedules, and only the likeliest takes the others.
    pairs = [*product(schedules[:common], kernels), *product(schedules[common:], kernels[:1])]
    for schedule, tiles in pairs:
        yield _candidate(key, tiles, schedule, target)


def size_factor(_problem: Record) -> int:
    return 1
