package config

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/value"
)

func TestAListOfMastersIsTriedInOrderOnlyForFailover(t *testing.T) {
	const list, want = "master: [a, 'b:4600', '::1']\nmaster_port: 4500\n", "a:4500,b:4600,[::1]:4500"
	for settings, ordered := range map[string]bool{"": false, "master_type: failover": true, "master_type: failover\nrandom_master: true": false} {
		m, orders := minionFrom(t, "minion", list+settings), map[string]bool{}
		for range 100 {
			orders[m.InTurn(m.MasterAddress())] = true
		}
		if m.MasterAddress() != want || ordered != (len(orders) == 1) || ordered && !orders[want] {
			t.Errorf("%q gave %v", settings, orders)
		}
		if got := value.Repr(m.Opts.At("master")); got != "['a', 'b:4600', '::1']" {
			t.Errorf("templates see %s", got)
		}
	}
}

func TestAClusterThatCannotWorkIsRefused(t *testing.T) {
	for want, setting := range map[string]value.Entry{
		"needs three masters":       {Key: "cluster_peers", Value: value.NewList("a")},
		`"b c" is not HOST or`:      {Key: "cluster_peers", Value: value.NewList("a", "b c")},
		"want a number from 1 to 5": {Key: "cluster_replicas", Value: 7},
	} {
		if _, err := LoadMaster(t.TempDir(), setting); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v", setting.Value, err)
		}
	}
}

func TestASingleMasterWarnsOfAClustersSettings(t *testing.T) {
	replicas := value.Entry{Key: "cluster_replicas", Value: 5}
	for warnings, settings := range [][]value.Entry{{replicas, {Key: "cluster_peers", Value: value.NewList("a", "b")}}, {replicas}} {
		if m, err := LoadMaster(t.TempDir(), settings...); err != nil {
			t.Fatal(err)
		} else if len(m.Warnings) != warnings {
			t.Errorf("%v gave the warnings %v", settings, m.Warnings)
		}
	}
}
