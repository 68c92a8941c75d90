package embedded

import (
	"time"

	"go.temporal.io/server/common/dynamicconfig"
)

var tuning = dynamicconfig.StaticClient{
	// The version check calls home.
	dynamicconfig.EnableServerVersionCheck.Key(): false,

	// Push a stop to the activity, rather than wait for its next heartbeat.
	dynamicconfig.EnableCancelActivityWorkerCommand.Key(): true,
	dynamicconfig.WorkerCommandsEnabled.Key():             true,

	// A poll left by a command that has ended would swallow the next command's first task.
	dynamicconfig.EnableCancelWorkerPollsOnShutdown.Key(): true,

	// The stock rates suit thousands of shards. With one, they would pace every activity and timer.
	dynamicconfig.TransferProcessorMaxPollRPS.Key():   2000,
	dynamicconfig.OutboundProcessorMaxPollRPS.Key():   2000,
	dynamicconfig.TimerProcessorMaxPollRPS.Key():      2000,
	dynamicconfig.VisibilityProcessorMaxPollRPS.Key(): 2000,
	dynamicconfig.TimerProcessorMaxTimeShift.Key():    20 * time.Millisecond,

	// Stock limits would pace the schedules that share a minute, the stops of many runs, and the Web UI's lists.
	dynamicconfig.SchedulerNamespaceStartWorkflowRPS.Key():           1000.0,
	dynamicconfig.OutboundQueueHostSchedulerMaxTaskRPS.Key():         1000.0,
	dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): 1000,

	// The worker service is here for schedules. Its other work is for large clusters.
	dynamicconfig.TaskQueueScannerEnabled.Key():       false,
	dynamicconfig.HistoryScannerEnabled.Key():         false,
	dynamicconfig.EnableParentClosePolicyWorker.Key(): false,

	// With one partition a task never waits to be forwarded to its poller.
	dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
	dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
}
