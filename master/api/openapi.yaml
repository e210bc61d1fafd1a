openapi: 3.1.0
info:
  title: Natron
  version: "1"
  description: Every request is made as the operator whose certificate the client shows, under that operator's rules.
security:
  - operator: []
paths:
  /v1/jobs:
    post:
      summary: Start a job
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Submission"}
      responses:
        "200": {$ref: "#/components/responses/Events"}
        "202":
          description: Without wait. The job is stored.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Event"}
        default: {$ref: "#/components/responses/Error"}
    get:
      summary: List jobs, as the runner jobs.list_jobs does
      parameters:
        - {name: search_function, in: query, schema: {type: string}}
        - {name: search_target, in: query, schema: {type: string}}
        - {name: start_time, in: query, schema: {type: string}}
        - {name: end_time, in: query, schema: {type: string}}
        - {name: last, in: query, schema: {type: integer}}
      responses: &runner
        "200": {$ref: "#/components/responses/Answer"}
        "422": {$ref: "#/components/responses/Answer"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{id}:
    get:
      summary: A job and its results, as the runner jobs.list_job gives them
      parameters: &id
        - {name: id, in: path, required: true, schema: {type: string}}
      responses: *runner
  /v1/jobs/{id}/events:
    get:
      summary: Follow a job to its end
      parameters: *id
      responses:
        "200": {$ref: "#/components/responses/Events"}
        default: {$ref: "#/components/responses/Error"}
  /v1/minions:
    get:
      summary: Who is up and down, as the runner manage.status gives it
      parameters:
        - {name: tgt, in: query, schema: {type: string}}
        - {name: tgt_type, in: query, schema: {type: string}}
      responses: *runner
  /v1/runners/{name}:
    post:
      summary: Call a runner
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                args: {type: array}
                kwargs: {type: object}
      responses: *runner
  /v1/openapi.yaml:
    get:
      summary: This file
      responses:
        "200": {description: The OpenAPI description.}
components:
  securitySchemes:
    operator: {type: mutualTLS}
  responses:
    Answer:
      description: A runner's answer. The status is 422 if retcode is not 0.
      content:
        application/json:
          schema:
            type: object
            properties:
              return: {}
              retcode: {type: integer}
    Events:
      description: One event on each line, from started to done or error.
      content:
        application/x-ndjson:
          schema: {$ref: "#/components/schemas/Event"}
    Error:
      description: 400 for a request that cannot be served, 401 for a certificate that is not an operator's, 403 if no rule allows it.
      content:
        application/json:
          schema:
            type: object
            properties:
              error: {type: string}
  schemas:
    Submission:
      type: object
      additionalProperties: false
      required: [target, function]
      properties:
        target: {type: string}
        target_type: {type: string, default: glob, description: "Salt's name for it: list, grain, compound..."}
        function: {type: string}
        args: {type: array}
        kwargs: {type: object}
        wait: {type: boolean, description: Answer with the job's events.}
        timeout: {type: number, description: Seconds of silence after which the master checks on a minion.}
        queue: {type: number, description: Seconds that the job waits for a minion that is offline.}
        batch_size: {type: integer, description: How many minions run it at a time.}
        canary: {type: integer, description: How many must succeed before any other starts.}
        max_failures: {type: integer, description: After how many failures no more start.}
    Event:
      type: object
      required: [event]
      properties:
        event: {enum: [started, returned, undelivered, lost, interrupted, killed, skipped, queued, done, error]}
        jid: {type: string}
        minions: {type: array, items: {type: string}}
        minion: {type: string}
        return: {}
        retcode: {type: integer}
        reason: {type: string}
        error: {type: string}
