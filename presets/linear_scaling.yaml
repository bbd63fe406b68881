# Operon with its linear scaling, beside eggp. Ask for the target `reproduction`.
name: linear_scaling
engines: [operon, operon_increased, eggp]

engine_definitions:
  operon: {options: {linear_scaling: true}}
  operon_increased: {options: {linear_scaling: true}}
