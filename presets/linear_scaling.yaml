# The reference run, but with Operon's linear scaling. Ask for the target `reproduction`.
name: linear_scaling
seeds: [0, 1, 2]

engine_definitions:
  operon: {options: {linear_scaling: true}}
  operon_increased: {options: {linear_scaling: true}}
