package console

import (
	"context"
	"encoding/csv"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/workflows/wire"
)

var exportColumns = []string{
	"id", "solution", "result", "startedAt", "endedAt", "startedBy", "agent", "revision", "recordsProcessed", "recordsFailed",
	"stopRequestedAt", "stoppedBy", "reason", "forced", "details", "forcedAt", "forcedBy",
}

func exportRow(run wire.Run) []string {
	instant := func(t wire.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format("2006-01-02T15:04:05.000Z")
	}
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	return []string{
		asText(run.ID), asText(run.Solution), string(run.Result), instant(run.StartedAt), instant(run.EndedAt), asText(run.StartedBy), asText(run.Agent),
		number(run.Revision), number(run.Processed), number(run.Failed),
		instant(run.StopRequestedAt), asText(run.StoppedBy), asText(run.Reason), strconv.FormatBool(run.Forced), asText(run.Details),
		instant(run.ForcedAt), asText(run.ForcedBy),
	}
}

// formulaStart also matches inside a text, where a spreadsheet that splits at semicolons or tabs would begin a cell.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])((?:[ "\x00\pZ\p{Cf}\v\f])*[-=+@＝＋－＠])`)

// asText keeps a spreadsheet from taking text for a formula.
func asText(text string) string {
	if text != "" && (text[0] == '\t' || text[0] == '\r' || text[0] == '\n') {
		text = "'" + text
	}
	return formulaStart.ReplaceAllString(text, "$1'$2")
}

// export streams the runs a page at a time, for as long as its reader keeps up.
func (c *Console) export(v *visit) error {
	filter, err := runFilter(v)
	if err != nil {
		return err
	}
	list, err := c.Control.History(v.ctx, filter, control.Page{})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="sluice-history.csv"`)
	connection, out := http.NewResponseController(v.w), csv.NewWriter(v.w)
	cut := make(chan struct{})
	stop := context.AfterFunc(c.Closing, func() {
		_ = connection.SetWriteDeadline(time.Now())
		close(cut)
	})
	defer func() {
		if !stop() {
			<-cut // the connection may not be touched once the handler has returned
		}
	}()
	_ = out.Write(exportColumns) // its errors stick, for Error to report
	for {
		_ = connection.SetWriteDeadline(time.Now().Add(2 * timeLimit))
		if c.Closing.Err() != nil {
			break
		}
		for _, run := range list.Items {
			_ = out.Write(exportRow(run))
		}
		if out.Flush(); out.Error() != nil {
			break
		}
		if list.Next == "" {
			return nil
		}
		if list, err = c.Control.History(access.WithCaller(v.Context(), v.caller), filter, control.Page{Cursor: list.Next}); err != nil {
			c.Control.Warn(fmt.Errorf("export the history: %w", err))
			break
		}
	}
	panic(http.ErrAbortHandler) // so that half a file does not pass for a whole one
}
