package network

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
	"github.com/natron-cm/natron/internal/value"
)

func TestAConnectionIsListedWithItsProgram(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connection, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	s := calltest.New(t, nil, Functions())
	for function, wanted := range map[string][]string{
		"network.netstat":    {fmt.Sprintf("'local-address': '%s', 'remote-address': '0.0.0.0:*'", listener.Addr()), fmt.Sprintf("'program': '%d/", os.Getpid())},
		"network.active_tcp": {fmt.Sprintf("'remote_addr': '127.0.0.1', 'remote_port': %d}", listener.Addr().(*net.TCPAddr).Port)},
	} {
		got := value.Repr(s.Execute(t.Context(), call.Request{Function: function}).Value)
		for _, want := range wanted {
			if !strings.Contains(got, want) {
				t.Errorf("%s has no %s", function, want)
			}
		}
	}
}

func TestProbesOfOtherHosts(t *testing.T) {
	setup := calltest.New(t, nil, Functions()).Setup
	setup.Runner = commandtest.Expect(t,
		commandtest.Exchange{Command: "ping -c 4 -W 2 db", Code: 1},
		commandtest.Exchange{Command: "ip route get 192.0.2.9", Stdout: "192.0.2.9 dev eth0 src 192.0.2.2 uid 0\n    cache\n"})
	calltest.Expect(t, call.NewScope(setup), `
		network.ping db 2 True => False
		network.ping host=-f => ERROR cannot be the name
		network.dig host=+short => ERROR cannot be the name
		network.get_route 192.0.2.9 => {'destination': '192.0.2.9', 'gateway': None, 'interface': 'eth0', 'source': '192.0.2.2'}`)
	for column, table := range []string{
		"IP address HW type Flags HW address Mask Device\n192.0.2.1 0x1 0x2 02:00:00:00:00:01 * eth0\n192.0.2.3 0x1 0x0 00:00:00:00:00:00 * eth0\n",
		"? (192.0.2.1) at 02:00:00:00:00:01 on em0 [ethernet]\n? (192.0.2.3) at (incomplete) on em0\n",
	} {
		if got := value.Repr(neighbours(table, column)); got != "{'02:00:00:00:00:01': '192.0.2.1'}" {
			t.Errorf("got %s", got)
		}
	}
}
