# sensor-sim reproduce savings DATA
format: 1
title: Data and power
folder: mot17-video
scenario:
  source: {skip: 350, frames: 150}
  policy: {keyframes: first}
  consumer: {name: transtrack, fill: hold}
budgets: [0.08, 0.3] # 8% leaves room under a tenth for the keyframe and the packets
metrics: [link_saving, sensor_saving, frontend_saving, system_saving, deta]
arms:
  patch-rnn:
    label: "Patch-addressed, RNN"
    set: {sensor.preset: stacked-patch, policy.name: rnn, policy.options.weights: pedestrians}
  patch-binning: {label: "Patch-addressed, binning", set: {sensor.preset: stacked-patch, policy.name: binning}}
  patch-skip: {label: "Patch-addressed, frame skip", set: {sensor.preset: stacked-patch, policy.name: frame-skip}}
  column-rnn:
    label: "Column-parallel, RNN"
    set: {sensor.preset: column-parallel, policy.name: rnn, policy.options.weights: pedestrians}
  column-binning: {label: "Column-parallel, binning", set: {sensor.preset: column-parallel, policy.name: binning}}
  column-skip: {label: "Column-parallel, frame skip", set: {sensor.preset: column-parallel, policy.name: frame-skip}}
quick_frames: 2
claims:
  - says: Saccades can cut the data leaving the sensor by an order of magnitude.
    test: {arm: patch-rnn, budget: 0.08, metric: link_saving, above: 0.9}
  - says: With a tenth of the data, detection drops only minimally (under 5 points).
    origin: check
    test: {arm: patch-rnn, against: full, budget: 0.08, metric: deta, above: -0.05}
  - says: Skipping patches saves sensor power on a patch-addressed chip.
    test: {arm: patch-rnn, budget: 0.08, metric: sensor_saving, above: 0}
  - says: Skipping patches saves sensor power on a column-parallel chip.
    origin: check
    test: {arm: column-rnn, budget: 0.08, metric: sensor_saving, above: 0}
  - says: The sensor's power falls by an order of magnitude.
    origin: check
    test: {arm: patch-rnn, budget: 0.08, metric: sensor_saving, above: 0.9}
  - says: A saving remains once the RNN and the canvas are paid for.
    origin: check
    test: {arm: patch-rnn, budget: 0.08, metric: frontend_saving, above: 0}
  - says: With a tenth of the data, the RNN detects better than plain binning.
    origin: check
    test: {arm: patch-rnn, against: patch-binning, budget: 0.08, metric: deta, above: 0}
differs:
  - The paper offers this as a prospect and measures no power. Ours comes from the presets, with a Bayer array and
    noise. Savings on the patch-addressed chip are projections.
  - The interval on a power saving is not statistical. It spans the extremes with every price anywhere in its
    preset's range.
  - Front-end power adds the policy and the canvas to the sensor's, and system power adds the tracker.
small:
  scenario: {source.clips: [MOT17-11], source.frames: 100}
  budgets: [0.08]
  differs:
    - The footage is frames 351-450 of MOT17-11, whose camera moves.
