// Package logging makes the zap logger that Sluice, Temporal's SDK and the embedded server all write to.
package logging

import (
	"io"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// New returns a logger that writes one readable line per entry.
func New(w io.Writer, level zapcore.Level) *zap.Logger {
	return logger(w, level, zapcore.NewConsoleEncoder)
}

// NewJSON returns a logger that writes one JSON object per line, for a process that is left running.
func NewJSON(w io.Writer, level zapcore.Level) *zap.Logger {
	return logger(w, level, zapcore.NewJSONEncoder)
}

func logger(w io.Writer, level zapcore.Level, encoder func(zapcore.EncoderConfig) zapcore.Encoder) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.TimeKey = "time"
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	format.EncodeDuration = zapcore.StringDurationEncoder
	return zap.New(zapcore.NewCore(encoder(format), zapcore.Lock(zapcore.AddSync(w)), level))
}

// Temporal adapts zap to the logger interface of Temporal's SDK.
type Temporal struct{ To *zap.SugaredLogger }

// Debug logs at the debug level.
func (t Temporal) Debug(message string, pairs ...any) { t.To.Debugw(message, pairs...) }

// Info logs at the info level.
func (t Temporal) Info(message string, pairs ...any) { t.To.Infow(message, pairs...) }

// Warn logs at the warning level.
func (t Temporal) Warn(message string, pairs ...any) { t.To.Warnw(message, pairs...) }

// Error logs at the error level.
func (t Temporal) Error(message string, pairs ...any) { t.To.Errorw(message, pairs...) }
