package wire

// AgentQueue is the task queue that every process of an Agent serves.
func AgentQueue(agent string) string { return "sluice-agent-" + agent }

// PoolQueue is an Agent's queue for the runs that go through a package's pool. Each process gives it max_active task slots.
func PoolQueue(agent, pkg string) string { return AgentQueue(agent) + "/" + pkg }

// SealQueue is an Agent's queue for seals, which a stop waits for, and which must therefore not wait for a slot.
func SealQueue(agent string) string { return "sluice-seal-" + agent }

// PrivateQueue is the task queue of the foreground process that runs a Solution. It is the same for
// each such process, so that one can pick up the run that another left.
func PrivateQueue(solution string) string { return "sluice-run-" + solution }

// AgentInWords names a run's Agent in a sentence.
func AgentInWords(agent string) string {
	if agent == "" {
		return "an Agent"
	}
	return "the Agent " + agent
}
