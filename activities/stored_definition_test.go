package activities

import (
	"errors"
	"testing"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/store"
)

func TestRunRefusesAStoredDefinitionWithAnUnexpandedVariable(t *testing.T) {
	stored := definition.Solution{Entities: []definition.Entity{{Name: "orders", Where: "tenant = '${TENANT}'"}}}
	_, err := plan(t.Context(), nil, store.Run{Definition: stored.Encode()}, nil, false)
	if part, ok := errors.AsType[*definition.PartError](err); !ok || part.Path != "entities/0/where" {
		t.Errorf("plan gave %v, expected an error at entities/0/where", err)
	}
}
