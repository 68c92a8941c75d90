package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/text/encoding/charmap"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
	"github.com/sluice/sluice/internal/record"
)

// driver is the session as sqldb sees it.
type driver struct{ *Session }

// mostQueued bounds what a caller that sends nothing can pile up.
const mostQueued = 32

func (d driver) Queue(ctx context.Context, sql string) error {
	if d.queued = append(d.queued, sql); len(d.queued) < mostQueued {
		return nil
	}
	return d.flush(ctx)
}

func (d driver) flush(ctx context.Context) error {
	if len(d.queued) == 0 {
		return nil
	}
	return failure(ctx, d.conn.Exec(ctx, d.script("")).Close())
}

// script empties the queue into a script that ends with the SQL.
func (l *link) script(sql string) string {
	script := strings.Join(append(l.queued, sql), "; ")
	l.queued = l.queued[:0]
	return script
}

// batch empties the queue into a batch, with more statements after it, and returns how many it has.
func (l *link) batch(more ...string) (*pgconn.Batch, int) {
	batch, statements := new(pgconn.Batch), append(l.queued, more...) //nolint:gocritic // the queue is spent
	for _, sql := range statements {
		batch.ExecParams(sql, nil, nil, nil, nil)
	}
	l.queued = l.queued[:0]
	return batch, len(statements)
}

func (d driver) Exec(ctx context.Context, sql string, args ...record.Value) (int64, error) {
	var reader *pgconn.MultiResultReader
	if len(args) == 0 {
		reader = d.conn.Exec(ctx, d.script(sql))
	} else {
		batch, _ := d.batch()
		batch.ExecParams(sql, textArgs(args), nil, nil, nil)
		reader = d.conn.ExecBatch(ctx, batch)
	}
	results, err := reader.ReadAll()
	if err != nil {
		return 0, failure(ctx, err)
	}
	return results[len(results)-1].CommandTag.RowsAffected(), nil
}

func (d driver) Commit(ctx context.Context) error {
	results, err := d.conn.Exec(context.WithoutCancel(ctx), d.script("COMMIT")).ReadAll()
	if err == nil && results[len(results)-1].CommandTag.String() != "COMMIT" {
		return errors.New("a statement failed, so the server rolled the transaction back")
	}
	return classify(err)
}

func (d driver) Rollback(ctx context.Context) error {
	d.queued = d.queued[:0]
	clear(d.rehearsed)
	_, err := d.Exec(ctx, "ROLLBACK")
	return err
}

// textArgs leaves each argument's type to the server, so that a key is compared in its column's own type.
func textArgs(args []record.Value) [][]byte {
	texts := make([][]byte, len(args))
	for i, arg := range args {
		if !arg.IsNull() {
			texts[i] = arg.AppendText(make([]byte, 0, len(arg.Raw())))
		}
	}
	return texts
}

func (d driver) Exists(ctx context.Context, table string) (bool, error) {
	relation, err := d.relation(ctx, table)
	return relation.Len() > 0, err
}

// byIndex and byCost go before and after a statement. If it fails, rolling back restores the settings.
var (
	byIndex = []string{"SET enable_sort = off", "SET enable_hashjoin = off", "SET enable_mergejoin = off"}
	byCost  = []string{"RESET enable_sort", "RESET enable_hashjoin", "RESET enable_mergejoin"}
)

func (d driver) Query(ctx context.Context, r sqldb.Request) (sqldb.Stream, error) {
	statement, err := d.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.Args, err = d.money.formatArgs(statement.described.ParamOIDs, r.Args); err != nil {
		return nil, err
	}
	var before, after []string
	if r.Plan == sqldb.ByIndex {
		before, after = byIndex, byCost
	}
	r, codePage := d.encodeScan(r)
	if codePage != nil {
		before, after = append(slices.Clip(before), disableConversion), append(slices.Clip(after), enableConversion)
	}
	batch, ahead := d.batch(before...)
	switch {
	case statement.name == "":
		batch.ExecParams(r.SQL, textArgs(r.Args), nil, nil, statement.formats)
	case ahead == 0: // spares the server describing the rows again
		batch.ExecStatement(statement.described, textArgs(r.Args), nil, statement.formats)
	default:
		batch.ExecPrepared(statement.name, textArgs(r.Args), nil, statement.formats)
	}
	for _, sql := range after {
		batch.ExecParams(sql, nil, nil, nil, nil)
	}
	if r.Brief {
		return &stream{link: d.link, results: d.conn.ExecBatch(ctx, batch), ahead: ahead, types: statement.types}, nil
	}
	// The query outlives this call, so each call lends it its own cancellation.
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	results := d.conn.ExecBatch(running, batch)
	return &stream{
		link: d.link, cancel: cancel, results: results, ahead: ahead, types: statement.types, codePage: codePage,
	}, nil
}

// stream keeps rows as they come off the wire, which is also how binary COPY wants them.
type stream struct {
	*link
	results *pgconn.MultiResultReader
	// ahead is how many results come before that of the query, which reader then reads.
	ahead  int
	reader *pgconn.ResultReader
	// cancel is nil for a brief query, which has its caller's context.
	cancel context.CancelFunc
	types  []record.Type
	// codePage is the encoding in which text arrives, or nil for UTF-8.
	codePage *charmap.Charmap
	done     bool
}

func (s *stream) Next(ctx context.Context, limit connector.Limit) (record.Batch, bool, error) {
	if s.cancel != nil {
		defer context.AfterFunc(ctx, s.cancel)()
	}
	for s.reader == nil && s.results.NextResult() {
		if s.ahead--; s.ahead < 0 {
			s.reader = s.results.ResultReader()
		} else {
			_, _ = s.results.ResultReader().Close() // closing the results gives its error
		}
	}
	page := &packedRows{types: s.types}
	for !limit.Reached(len(page.starts), len(page.data)) {
		if s.done = s.reader == nil || !s.reader.NextRow(); s.done {
			if err := s.results.Close(); err != nil {
				s.kept.doubt(err)
				return record.Batch{}, false, failure(ctx, err)
			}
			break
		}
		page.starts = append(page.starts, len(page.data))
		fields, size := s.reader.Values(), 0
		for _, field := range fields {
			size += 4 + len(field)
		}
		data := page.data
		if size > cap(data)-len(data) {
			data = slices.Grow(data, max(size, room(len(page.starts), len(data)+size, limit)))
		}
		for i, field := range fields {
			switch {
			case field == nil:
				data = binary.BigEndian.AppendUint32(data, math.MaxUint32)
			case s.codePage != nil && isTextual(s.types[i]):
				data = appendDecodedField(data, s.codePage, field)
			default:
				data = append(binary.BigEndian.AppendUint32(data, uint32(len(field))), field...)
			}
		}
		page.data = data
	}
	return record.NewPackedBatch(len(s.types), len(page.starts), page), s.done, nil
}

// room returns how much to grow a page that has that many rows and bytes. Once there are enough to judge by,
// it is what the rest will need: append would grow a large page by only a quarter, and copy it many times.
func room(rows, bytes int, limit connector.Limit) int {
	const sample, most = 256, 8 << 20
	if rows < sample {
		return 0
	}
	rest := min(limit.Rows-rows, most) * (bytes/rows + 1)
	if limit.Bytes > most { // the caller wants all that there is, which may be little
		rest = min(rest, bytes)
	}
	return min(rest+rest/16, min(limit.Bytes-bytes, most)+2*bytes/rows)
}

func (s *stream) Close() error {
	if s.cancel == nil {
		return nil // it has been read to its end
	}
	defer s.cancel()
	if s.done {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, s.cancel)()
	err := s.conn.CancelRequest(ctx)
	_ = s.results.Close() // it reports the cancellation that was just asked for
	return classify(err)
}
