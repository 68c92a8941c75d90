# Temporal's dynamic configuration.

# Push a stop to the activity, rather than wait for its next heartbeat.
system.enableCancelActivityWorkerCommand: [{value: true}]
frontend.WorkerCommandsEnabled: [{value: true}]

# The version check calls home.
frontend.enableServerVersionCheck: [{value: false}]
