package step

import (
	"errors"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/testenv"
)

func TestACloneAtAnotherAddressNeedsTakeOverInAnotherInstallation(t *testing.T) {
	session, err := systems.OpenTarget(t.Context(), connector.Config{
		URL: testenv.SQLite(t).URL, Access: connector.ReadWrite,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	newIdentity := func(address, instanceID string) connector.Identity {
		return connector.Identity{Address: address, IDs: []string{"cluster"}, InstanceIDs: []string{instanceID}}
	}
	last := sourceRecord{Identity: newIdentity("production", "1"), CanonicalAddress: "production", Store: "first"}
	lease := leaseRecord{Sources: map[string]sourceRecord{"": last, "m": last}}
	clone := newIdentity("staging", "2")
	other, takeOver := Installation{StoreID: "second"}, Installation{StoreID: "second", TakeOver: true}
	testCases := map[string]struct {
		installation Installation
		mapName      string
		source       connector.Identity
		// expectedAddress is empty for a refusal.
		expectedAddress string
	}{
		"an alias":                 {other, "", newIdentity("alias", "1"), "production"},
		"a restart":                {other, "", newIdentity("production", "2"), "production"},
		"a clone":                  {other, "", clone, ""},
		"a Replication takes over": {takeOver, "", clone, "staging"},
		"a Map takes over":         {takeOver, "m", clone, "production"},
		"its own server has moved": {Installation{StoreID: "first"}, "", clone, "production"},
	}
	for name, testCase := range testCases {
		o := Ownership{Installation: testCase.installation, Map: testCase.mapName, Source: session, Target: session}
		address, err := o.chooseCanonicalAddress(t.Context(), lease, testCase.source)
		if address != testCase.expectedAddress || errors.Is(err, ErrOwnership) != (address == "") {
			t.Errorf("%s: the address is %q with error %v, expected %q", name, address, err, testCase.expectedAddress)
		}
	}
}
