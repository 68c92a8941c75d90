package wire

import (
	"encoding/json"
	"strings"
)

// DecodeStop decodes the payload of a stop signal: a JSON object's fields, or else any text as the reason.
func DecodeStop(payload []byte) Stop {
	var stop Stop
	if json.Unmarshal(payload, &stop.Reason) == nil {
		return stop
	}
	_ = json.Unmarshal(payload, &stop) // a field of the wrong type does not affect the other fields
	if stop == (Stop{}) && !strings.HasPrefix(string(payload), "{") {
		stop.Reason = string(payload)
	}
	return stop
}
