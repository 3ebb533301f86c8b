package operand_test

import (
	"encoding/json"
	"fmt"

	"github.com/keelson-project/keelson/test/operand"
)

func ExampleConfig() {
	text, _ := json.Marshal(operand.Config{Value: "2", Behavior: operand.Behavior{Crash: "unknown flag"}})
	fmt.Println(string(text))
	// Output: {"value":"2","crash":"unknown flag"}
}
