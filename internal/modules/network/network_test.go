package network

import (
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/modules/grains"
)

func TestAddressArithmetic(t *testing.T) {
	calltest.Expect(t, calltest.New(t, nil, Functions()), `
		network.calc_net 172.17.0.5 255.255.255.240 => '172.17.0.0/28'
		network.calc_net 2a02:f6e:a000:80:84d8:8332:7866:4e07/64 => '2a02:f6e:a000:80::/64'
		network.calc_net 10.0.0.1 255.0.255.0 => ERROR not an IP address or a network
		network.ip_in_subnet 172.17.0.4 172.16.0.0/12 => True
		network.ip_in_subnet ::1 0.0.0.0/0 => False
		network.convert_cidr 172.31.0.9/16 => {'network': '172.31.0.0', 'netmask': '255.255.0.0', 'broadcast': '172.31.255.255'}
		network.is_private 192.0.2.1 => True
		network.is_private 100.64.0.1 => False
		network.reverse_ip 172.17.0.4 => '4.0.17.172.in-addr.arpa'
		network.reverse_ip 2001::1 => '1.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.1.0.0.2.ip6.arpa'
		dnsutil.check_ip web => False`)
}

func TestLoopbackIsListedOnlyWhenAskedFor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the loopback interface has another name")
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	calltest.Expect(t, calltest.New(t, nil, Functions()), fmt.Sprintf(`
		network.ip_addrs lo cidr=127.0.0.0/8 => []
		network.ip_addrs l? True cidr=127.0.0.1 => ['127.0.0.1']
		network.interface_ip lo => '127.0.0.1'
		network.hw_addr lo => '00:00:00:00:00:00'
		network.hw_addr absent0 => ERROR no interface
		network.in_subnet 127.0.0.0/8 => False
		network.connect 127.0.0.1 %[1]d => {'result': True, 'comment': 'Successfully connected to 127.0.0.1 (127.0.0.1) on tcp port %[1]d'}`,
		listener.Addr().(*net.TCPAddr).Port))
}

// serveDNS gives the name web one IPv4 address, denies the name absent, and fails for any other.
func serveDNS(server net.PacketConn) {
	for query := make([]byte, 512); ; {
		n, client, err := server.ReadFrom(query)
		if err != nil {
			return
		}
		const header = 12
		end := header + strings.IndexByte(string(query[header:n]), 0) + 5
		counts, records := "\x82\x00\x01\x00\x00", ""
		switch question := string(query[header:end]); {
		case strings.HasPrefix(question, "\x06absent"):
			counts = "\x83\x00\x01\x00\x00"
		case strings.HasPrefix(question, "\x03web") && strings.HasSuffix(question, "\x00\x01\x00\x01"):
			counts, records = "\x80\x00\x01\x00\x01", "\xc0\x0c\x00\x01\x00\x01\x00\x00\x00\x3c\x00\x04\xc0\x00\x02\x07"
		case strings.HasPrefix(question, "\x03web"):
			counts = "\x80\x00\x01\x00\x00"
		}
		_, _ = server.WriteTo([]byte(string(query[:2])+"\x85"+counts+"\x00\x00\x00\x00"+string(query[header:end])+records), client)
	}
}

func TestAFailingServerIsNotAnEmptyAnswer(t *testing.T) {
	server, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() { serveDNS(server) })
	defer serving.Wait()
	defer server.Close()
	calltest.Expect(t, calltest.New(t, nil, Functions()), strings.ReplaceAll(`
		dnsutil.A web.test. SERVER => ['192.0.2.7']
		dnsutil.AAAA web.test. SERVER => []
		dnsutil.A absent.test. SERVER => []
		dnsutil.MX absent.test. nameserver=SERVER => []
		dig.A web.test. SERVER => ['192.0.2.7']
		dig.A broken.test. SERVER => []
		dig.AAAA broken.test. SERVER => []
		dig.NS broken.test. nameserver=SERVER => []
		dig.MX broken.test. nameserver=SERVER => []
		dnsutil.A broken.test. SERVER => ERROR misbehaving`, "SERVER", server.LocalAddr().String()))
}

func TestSerialOnlyRises(t *testing.T) {
	calltest.Expect(t, calltest.New(t, nil, Functions(), grains.Functions()), `
		grains.setval dnsserial_z 2999010199 => {'dnsserial_z': 2999010199}
		dnsutil.serial z update=True => '2999010200'
		dnsutil.serial z => '2999010200'
		dnsutil.serial other => '`+time.Now().Format("20060102")+"01'")
}
