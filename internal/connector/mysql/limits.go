package mysql

const (
	// maxIdleSeconds is the highest wait_timeout that every platform accepts.
	maxIdleSeconds = "2147483"

	// commonLimits lifts each timeout, and each limit that truncates a result with no error.
	commonLimits = "sql_big_selects = 1, sql_select_limit = 18446744073709551615, group_concat_max_len = 1073741824," +
		" innodb_lock_wait_timeout = " + forever + ", lock_wait_timeout = " + forever +
		", net_read_timeout = " + forever + ", net_write_timeout = " + forever + ", wait_timeout = " + maxIdleSeconds
	mysqlLimits   = commonLimits + ", max_execution_time = 0"
	mariaDBLimits = commonLimits + ", max_statement_time = 0, max_recursive_iterations = 4294967295," +
		" idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0"
)

// getLimitAssignments returns the part of a SET statement that overrides the server's and the account's limits.
func (l *link) getLimitAssignments() string {
	if l.isMaria {
		return mariaDBLimits
	}
	return mysqlLimits
}
