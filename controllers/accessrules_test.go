package controllers

import (
	"reflect"
	"testing"

	"github.com/keelson-project/keelson/api"
)

func TestConfinedRulesNameEveryObjectAndChangeOnlyWhenOneIsLacking(t *testing.T) {
	need := func(revisions ...int32) needs {
		n := newNeeds("web")
		n.pods["web-a"] = true
		for _, number := range revisions {
			n.addRevision(number, api.Inputs{ConfigMaps: []api.Resource{{Name: "page"}}})
		}
		return n
	}
	both := need(1, 2).rules(openRules())
	if len(both) != 3 || !reflect.DeepEqual(both[1].ResourceNames, []string{"web-a"}) || !reflect.DeepEqual(both[2].ResourceNames, []string{"web-page-1", "web-page-2"}) {
		t.Fatalf("with no Secret the rules are %v", both)
	}
	if got := need(2).rules(both); !reflect.DeepEqual(got, both) {
		t.Errorf("an installer's leaving changed them to %v", got)
	}
	if got := need(3).rules(both); !reflect.DeepEqual(got[2].ResourceNames, []string{"web-page-3"}) {
		t.Errorf("a new revision changed them to %v", got)
	}
}
