package mysql

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/connector/liveness"
)

// monitoredConn is a socket whose I/O a Monitor watches.
type monitoredConn struct {
	net.Conn
	monitor *liveness.Monitor
}

func (c monitoredConn) Read(buffer []byte) (int, error) { return c.monitor.Read(c.Conn, buffer) }

func (c monitoredConn) Write(data []byte) (int, error) { return c.monitor.Write(c.Conn, data) }

// dialMonitored opens the link's own connection. Auxiliary connections use l.dialer, and are not monitored.
func (l *link) dialMonitored(ctx context.Context, config *mysql.Config) (conn, error) {
	config = config.Clone()
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		l.socket, l.connectedAt = socket, time.Now()
		return monitoredConn{Conn: socket, monitor: &l.monitor}, nil
	}
	dialer, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return l.dial(ctx, dialer)
}

func (l *link) startMonitor() {
	l.monitor.Start(liveness.Target{Probe: l.probeThread, Abort: func() { _ = l.socket.Close() }})
}

// isReadOnly is true on a replica. MariaDB's newer versions spell the variable as a word.
const isReadOnly = "CONCAT(@@read_only) NOT IN ('0', 'OFF')"

// auxiliary is a short-lived second connection to a link's address.
type auxiliary struct {
	*link
	// isSameServer means that it reached the same server process, where the link's connection ID is valid.
	isSameServer bool
	// isOtherReplica means that it reached another server, and that one of the two is read-only.
	isOtherReplica bool
}

// openAuxiliary returns a connection that ends with ctx. The caller closes it.
func (l *link) openAuxiliary(ctx context.Context) (_ *auxiliary, err error) {
	other := &auxiliary{link: &link{life: ctx}}
	other.conn, err = l.dial(ctx, l.dialer)
	if err != nil {
		return nil, err
	}
	age := time.Since(l.connectedAt)
	background := context.WithoutCancel(ctx) // life carries the deadline, and needs no KILL
	server, err := other.rows(background, "SELECT "+identity+", "+isReadOnly+" LIMIT 1")
	if err != nil {
		return nil, errors.Join(err, other.Close())
	}
	if server.Cell(0, 0).Raw() != l.identity {
		other.isOtherReplica = l.isReplica || number(server.Cell(0, 1)) == 1
		return other, nil
	}
	status, err := other.rows(background, "SHOW GLOBAL STATUS LIKE 'Uptime'")
	if err != nil {
		return nil, errors.Join(err, other.Close())
	}
	// A restarted server reuses connection IDs. Uptime is truncated, and the two clocks drift.
	other.isSameServer = status.Len() == 0 || time.Duration(number(status.Cell(0, 1))+2)*time.Second >= age-age/100
	return other, nil
}

// findSameServer repeats openAuxiliary while a load balancer picks another server, and returns the last connection.
func (l *link) findSameServer(ctx context.Context) (*auxiliary, error) {
	const maxAttempts = 16
	for attempt := 1; ; attempt++ {
		other, err := l.openAuxiliary(ctx)
		if err != nil || other.isSameServer || attempt == maxAttempts {
			return other, err
		}
		_ = other.Close()
	}
}

// clientWaitStates are those of a thread that waits for the client's socket, in MySQL and in MariaDB.
var clientWaitStates = []string{"Sending to client", "Receiving from client", "Writing to net", "Reading from net"}

// probeThread asks the server what the connection's thread is doing.
func (l *link) probeThread() liveness.Status {
	ctx, cancel := context.WithTimeout(context.Background(), l.timeout)
	defer cancel()
	other, err := l.findSameServer(ctx)
	if err != nil {
		// A full connection limit says nothing about the session.
		return liveness.Status{IsDead: !errors.As(err, new(*mysql.MySQLError))}
	}
	defer other.Close()
	if !other.isSameServer {
		return liveness.Status{IsDead: !other.isOtherReplica} // another primary means a failover
	}
	processes, err := other.listProcesses(context.Background())
	if err != nil {
		return liveness.Status{}
	}
	index := slices.IndexFunc(processes, func(p process) bool { return p.id == l.id })
	if index < 0 || processes[index].command == "Sleep" || slices.Contains(clientWaitStates, processes[index].state) {
		return liveness.Status{IsDead: true}
	}
	reason := "a row lock or a slow query" // the process list does not tell them apart
	if strings.HasSuffix(processes[index].state, " lock") {
		reason = "a lock"
	}
	return liveness.Status{WaitReason: fmt.Sprintf("%s of connection %d in %s", reason, l.id, l.address)}
}

// killThread ends the connection's thread, which frees its locks.
func (l *link) killThread(ctx context.Context) error {
	other, err := l.findSameServer(ctx)
	if err != nil {
		return err
	}
	defer other.Close()
	if !other.isSameServer {
		return nil
	}
	_, err = other.ExecContext(ctx, fmt.Sprint("KILL ", l.id), nil)
	return err
}
