package serialport

import (
	"fmt"
	"os"
	"strings"

	"go.bug.st/serial/enumerator"
)

func candidates() (paths []string, err error) {
	ports, err := enumerator.GetDetailedPortsList()
	for _, port := range ports {
		if strings.EqualFold(port.VID+":"+port.PID, fmt.Sprintf("%04x:%04x", adapterVendor, adapterProduct)) {
			paths = append(paths, port.Name)
		}
	}
	return paths, err
}

// Windows itself opens a port for one process, and hands it to no child.

func lock(string) (*os.File, error) { return nil, nil }
func keepFromChildren(string)       {}
