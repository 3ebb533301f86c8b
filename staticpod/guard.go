package staticpod

import (
	"fmt"
	"strconv"

	"github.com/keelson-project/keelson/guard"
)

func (g guardOptions) enabled() bool {
	return g.operatorNamespace != "" && g.operatorName != "" && g.port != "" && g.path != ""
}

func (b *builder) guardConfig() (guard.Config, error) {
	port, err := strconv.Atoi(b.guard.port)
	if err != nil {
		return guard.Config{}, fmt.Errorf("port %q is not a number", b.guard.port)
	}
	config := guard.Config{
		Installer: b.installer.Command, Port: port, Path: b.guard.path,
		UnhealthyPodEvictionPolicy: b.guard.policy, Wanted: b.guard.wanted,
	}
	return config, config.Validate()
}
