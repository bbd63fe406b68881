# The names that the lists may hold, and each adapter's options, are added at load.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  name: &name
    type: string
    pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
  datasets: &selection
    type: array
    minItems: 1
    uniqueItems: true
    items: *name
  engines: *selection
  configs: *selection
  seeds: &seeds
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 0, maximum: 2147483647}
  time_limit: &time_limit {type: number, exclusiveMinimum: 0, maximum: 31536000}
  grace: {type: number, minimum: 0, maximum: 31536000}
  max_job_hours: {type: number, exclusiveMinimum: 0, maximum: 8760}
  operators: *selection
  train_fraction: &fraction {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  best_model_by: {enum: [train, test]}
  data_mirror: {type: [string, "null"]}
  stored_results: {type: [string, "null"]}
  partial: {type: boolean}
  skip_unavailable: {type: boolean}
  default_study: {enum: [multiview, regression]}

  config_definitions:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      required: [max_size, max_params]
      properties:
        max_size: {type: integer, minimum: 3, maximum: 100}
        max_params: {type: integer, minimum: 1, maximum: 12}
        max_constants: &max_constants {type: [integer, "null"], minimum: 0, maximum: 12}

  engine_definitions:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      required: [adapter]
      properties:
        adapter: {type: string}
        env: {type: string}
        label: {type: string}
        color: &color {type: string, pattern: "^#[0-9A-Fa-f]{6}$"}
        memory_mb: {type: integer, minimum: 1}
        expected_seconds: {type: number, exclusiveMinimum: 0}
        from_paper: {type: boolean}
        aggregation: {enum: [worst, mean, sum, median, best, harmonic, pooled]}
        max_constants: *max_constants
        options: {type: object}

  dataset_definitions:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        path: &strings {type: [string, array], minItems: 1, items: {type: string}}
        view: {type: string}
        x: *strings
        y: {type: string}
        sigma: {type: string}
        source: *name
        corrupt_a_view: {type: boolean}
        label: {type: string}
        x_label: {type: string}
        y_label: {type: string}
        view_labels: {type: object, additionalProperties: {type: string}}
        shown_views: {type: integer, minimum: 1}
        figure: {type: integer, minimum: 3}

  race:
    type: object
    additionalProperties: false
    properties:
      peers: *selection
      ours:
        type: object
        additionalProperties: false
        properties: {anytime: *name, views: *name, laws: *name}
      seconds: *time_limit
      configs: *selection
      budgets: {type: array, uniqueItems: true, items: *time_limit}
      with_study: {type: boolean}
      laws: {<<: *selection, type: [array, "null"]}
      law_config: *name
      law_seeds: *seeds
      noise: {type: number, minimum: 0, maximum: 1}

  regression:
    type: object
    additionalProperties: false
    properties:
      methods: *selection
      datasets: *selection
      tune: {type: boolean}
      folds: {type: integer, minimum: 2}
      train_fraction: *fraction
      time_limit: *time_limit
      dataset_definitions:
        type: object
        propertyNames: {<<: *name, not: {const: published}}
        additionalProperties:
          type: object
          additionalProperties: false
          required: [path]
          properties:
            path: *strings
            view: {type: string}
            x: *strings
            y: {type: string}
      method_definitions:
        type: object
        propertyNames: *name
        additionalProperties:
          type: object
          additionalProperties: false
          required: [estimator]
          properties:
            estimator: {type: string, pattern: '^\w+(\.\w+)+$'}
            env: {type: string}
            label: {type: string}
            color: *color
            memory_mb: {type: integer, minimum: 1}
            expected_seconds: {type: number, exclusiveMinimum: 0}
            from_paper: {type: boolean}
            settings: {type: object}
            untuned: {type: object}
            grid:
              type: array
              minItems: 1
              items: {type: object, additionalProperties: {type: array, minItems: 1}}
