"""The page of one run."""

import pandas as pd

from sensor_sim.report import answer, run_charts, terms
from sensor_sim.report.blocks import Block, Folded, Lead, Page, Replay, Row, Section, Table
from sensor_sim.report.parameters import parameter_section
from sensor_sim.report.replay import replay_of
from sensor_sim.results.stored import Stored, Summary
from sensor_sim.results.summary import RunSummary, RunTotals
from sensor_sim.wording import MISSING, amount, count, known, percent, quantity, score

_MAX_CLIP_ROWS = 200


def run_page(stored: Stored, summary: Summary) -> Page:
    run = stored.run(summary)
    frames, parameters = stored.table("frames"), stored.table("parameters")
    notes, cards = answer.notes(run), answer.cards(run)
    opening: list[Block] = [
        Lead(answer.lead(run)),
        *(note for note in notes if note.tone == "bad"),
        Row(cards[:3]),
        answer.causes(run),
        Row(cards[3:]),
        *(note for note in notes if note.tone != "bad"),
    ]
    sections = [
        Section("Replay", _replay(replay_of(stored, frames), run.frames)),
        Section("Power", _power(stored, run, frames)),
        Section("Accuracy", _accuracy(run)),
        Section("Timing", [Row(run_charts.timelines(stored, frames)), _timing(run)]),
        Section("Ledger", [_ledger(stored.table("ledger"), run)]),
        parameter_section(parameters),
    ]
    return Page(_title(run), _facts(run, parameters), opening, [one for one in sections if one.blocks])


def _title(run: RunSummary) -> str:
    policy = run.policy
    budget = "" if policy.name == "full" else f" at a budget of {percent(policy.budget)}"
    return f"The “{policy.name}” policy{budget}{' (an oracle)' if policy.oracle else ''}"


def _facts(run: RunSummary, parameters: pd.DataFrame) -> list[str]:
    settings, consumer = dict(zip(parameters["key"], parameters["value"], strict=True)), run.consumer
    facts = terms.source_facts(vars(run.source))
    if run.source.kind == "clip":
        facts.append(count(run.frames, "frame"))
    facts.append(settings["sensor.preset"])
    facts.append(f"{settings['sensor.patch']} px patches, {settings['sensor.adc.bits']} bits")
    if "host.preset" in settings:  # the first release had none
        facts.append(f"{settings['host.preset']} host")
    if consumer.name == "none":
        return [*facts, "no consumer"]
    facts.append(f"{consumer.name} with {consumer.fill} fill")
    if consumer.schedule == "adaptive":
        facts.append(f"adaptive schedule, {consumer.between} in between")
    elif consumer.schedule != "every-frame":
        facts.append(f"on 1 frame in {consumer.schedule}, {consumer.between} in between")
    return facts


def _replay(replay: Replay, frames: int) -> list[Block]:
    if not replay.frames:
        return ["This run kept no pictures. Run it again without --no-report for a replay."]
    if len(replay.frames) == frames:
        return [replay]
    return [replay, f"The replay holds {len(replay.frames)} evenly spaced frames of {frames:,}."]


def _power(stored: Stored, run: RunSummary, frames: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = [
        Row(run_charts.power_by_block({"This run": run, "Full readout": run.full_readout}))
    ]
    if run.same_schedule:
        blocks.append(_split(run, run.same_schedule))
    patches: Block = "No patch was read."
    if energies_j := stored.patch_energies_j():
        patches = run_charts.patch_map(energies_j, len(frames), first_release=run.consumer_runs is None)
    blocks += [_power_by_block(run), Row([patches, run_charts.conversions_by_frame(frames)])]
    if run.range_method:
        blocks.append(Folded("How the ranges at the top of the page were found", [run.range_method]))
    return blocks


def _power_by_block(run: RunSummary) -> Table:
    rows = []
    for block, energy_j in run.energy_j.items():
        ours_w, full_w = run.block_power_w(block), run.full_readout.block_power_w(block)
        parts = [quantity(energy_j[kind] / run.duration_s, "W") for kind in ("dynamic", "static")]
        moved = terms.cost_change(ours_w, full_w)
        rows.append([block, quantity(ours_w, "W"), quantity(full_w, "W"), moved, *parts])
    caption = "Dynamic and static are the two parts of this run's power."
    if "host" in run.energy_j:
        caption += (
            " The consumer is the network's arithmetic and on-chip memory. The host is its idling, sleep, "
            "wakes, DRAM and flash. The schedule decides when the network runs, and carries boxes in between."
        )
    return Table(["Block", "This run", "Full readout", "Change", "Dynamic", "Static"], rows, caption=caption)


def _split(run: RunSummary, same_schedule: RunTotals) -> Table:
    rows = [
        [
            terms.SCOPES[scope],
            *(quantity(one.power_w(scope), "W") for one in (run.full_readout, same_schedule, run)),
            *map(percent, (split.schedule, split.readout)),
        ]
        for scope, split in run.saving_split.items()
    ]
    header = [
        "",
        "Full readout",
        "Full readout on this schedule",
        "This run",
        "Saved by the schedule",
        "Saved by the policy",
    ]
    return Table(header, rows, caption="Both savings are shares of full readout's power.")


def _accuracy(run: RunSummary) -> list[Block]:
    full, headline = run.full_readout, run.headline_metric
    if headline is None:
        return []
    header, columns = ["Metric", "This run", "Full readout"], [run.metrics, full.metrics]
    if run.same_schedule:
        header.append("Full readout on this schedule")
        columns.append(run.same_schedule.metrics)
    caption = f"Consumer: {run.consumer.description}. "
    if run.live_metrics:
        header += ["Live, this run", "Live, full readout"]
        columns += [run.live_metrics, full.live_metrics]
        caption += "A live score judges each frame by the newest answer that existed when the frame began. "
    caption += "This is one seed. sensor-sim compare can run more, and adds the cheap rivals."
    rows = [
        [
            terms.heading(run.metric(metric)),
            *(terms.metric_text(metric, column.get(metric)) for column in columns),
        ]
        for metric in run.metrics
        if metric == headline or any(known(column.get(metric)) for column in columns)
    ]
    blocks: list[Block] = [Table(header, rows, caption=caption)]
    if len(run.metrics_by_clip) > 1:
        blocks.append(Folded(f"{terms.heading(run.metric(headline))} by clip", [_by_clip(run, headline)]))
    return blocks


def _by_clip(run: RunSummary, metric: str) -> Table:
    scores = [
        (clip, metrics.get(metric), run.full_readout.metrics_by_clip.get(clip, {}).get(metric))
        for clip, metrics in run.metrics_by_clip.items()
    ]
    scores.sort(
        key=lambda row: (row[1] or 0) - (row[2] or 0), reverse=not run.metric(metric).higher_is_better
    )
    rows = [
        [clip, score(ours), score(theirs), terms.score_change(ours, theirs)]
        for clip, ours, theirs in scores[:_MAX_CLIP_ROWS]
    ]
    caption = f"{len(rows):,} of {count(len(scores), 'clip')}, those that lose most first."
    return Table(["Clip", "This run", "Full readout", "Change"], rows, caption=caption)


def _timing(run: RunSummary) -> Table:
    def row(one: RunTotals) -> list[str]:
        times_s = *vars(one.response_s).values(), *vars(one.latency_s).values(), one.stall_s
        counts = one.dropped_frames, one.late_plans, one.keyframes, one.host_wakes
        return [*(quantity(s, "s") for s in times_s), *(MISSING if n is None else f"{n:,}" for n in counts)]

    rows = [["This run", *row(run)], ["Full readout", *row(run.full_readout)]]
    header = ["", "Response, median", "Response, 99th", "Latency, median", "Latency, 99th", "Stalls"]
    header += ["Dropped frames", "Late plans", "Keyframes", "Host wakes"]
    caption = (
        "Response runs from a moment in the scene to the first answer that can reflect it. "
        "Latency runs from the start of a frame to the host's answer, over the frames that got one. "
        "99th is the 99th percentile."
    )
    return Table(header, rows, caption=caption)


def _ledger(ledger: pd.DataFrame, run: RunSummary) -> Table:
    rows = [
        [
            f"{item['block']}.{item['item']}",
            item["kind"],
            item["scope"],
            amount(item["count"]),
            item["unit"],
            quantity(item["unit_cost_j"], "J"),
            quantity(item["energy_j"], "J"),
            quantity(item["energy_j"] / run.duration_s, "W"),
        ]
        for item in ledger[ledger["count"] != 0].to_dict("records")
    ]
    caption = f"Energy is count times unit cost, and power is energy over {quantity(run.duration_s, 's')}."
    caption += " Items with a count of zero are left out."
    header = ["Item", "Kind", "Scope", "Count", "Of", "Unit cost", "Energy", "Power"]
    return Table(header, rows, (0, 1, 2, 4), caption)
