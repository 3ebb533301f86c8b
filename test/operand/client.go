package operand

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strconv"
	"time"
)

// Get asks an operand for its Status or its Files. It gives a hung one a second.
func Get[T Status | Files](ctx context.Context, client *http.Client, ip string, port int) (answer T, err error) {
	path := "/files"
	if _, isStatus := any(answer).(Status); isStatus {
		path = "/status"
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(ip, strconv.Itoa(port))+path, http.NoBody)
	if err != nil {
		return answer, err
	}
	response, err := client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, err
}
