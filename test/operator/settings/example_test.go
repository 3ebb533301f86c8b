package settings_test

import (
	"fmt"
	"time"

	"github.com/keelson-project/keelson/test/operator/settings"
)

func ExampleSettings() {
	fmt.Println(settings.Settings{Name: "etcd", MinReady: new(time.Duration(0))}.Encode())
	_, err := settings.Decode(`{"Title": "etcd"}`)
	fmt.Println(err)
	// Output:
	// {"Name":"etcd","MinReady":0}
	// OPERATOR_SETTINGS: json: unknown field "Title"
}
