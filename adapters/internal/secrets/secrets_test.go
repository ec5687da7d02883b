package secrets_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/adapters/awsconfig"
	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/adapters/wiring"
	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
	"github.com/sluice/sluice/localrun/embedded"
	"github.com/sluice/sluice/localrun/rig/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// vault is moto's Secrets Manager, which the SDK's environment points at.
type vault struct{ *secretsmanager.Client }

func startVault(t *testing.T) vault {
	for _, variable := range testenv.Env("AWS_ENDPOINT_URL=" + testenv.Moto(t)) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	cfg, err := awsconfig.Lazy()()
	must(t, err)
	cfg.Region = "eu-west-1" // not the environment's
	return vault{secretsmanager.NewFromConfig(cfg)}
}

func (v vault) create(t *testing.T, name, text string) (arn string) {
	created, err := v.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: &name, SecretString: &text})
	must(t, err)
	return *created.ARN
}

func object(members map[string]string) string {
	text, _ := json.Marshal(members)
	return string(text)
}

func producer(t *testing.T, pipeline, connection string) (*kafka.Producer, error) {
	setup, err := wiring.Load(t.Context(),
		wiring.Sources{Pipeline: []string{pipeline + "\nname=test"}, Connection: connection})
	if err != nil {
		return nil, err
	}
	p := setup.Cluster().NewProducer()
	t.Cleanup(p.Close)
	return p, setup.Config.Err()
}

func send(t *testing.T, p *kafka.Producer) error {
	return p.Send(t.Context(), []record.Message{{Meta: record.NewMeta("t"), Value: []byte("v")}})
}

const provider = "config.providers=sm\n" +
	"config.providers.sm.class=com.amazonaws.kafka.config.providers.SecretsManagerConfigProvider\n"

func TestSecretsManager(t *testing.T) {
	v := startVault(t)
	t.Run("rotation", v.testRotation)
	t.Run("certificates", v.testCertificates)
	t.Run("failures", v.testFailures)
	t.Run("IAM role", testIAMRole)
}

// testIAMRole is here for moto's STS. It goes as far as the signed request, as kfake has no IAM.
func testIAMRole(t *testing.T) {
	b, signed := testenv.Broker(t), make(chan string, 10)
	b.Control(func(r kmsg.Request) (kmsg.Response, error, bool) {
		if authenticate, ok := r.(*kmsg.SASLAuthenticateRequest); ok {
			signed <- string(authenticate.SASLAuthBytes)
		}
		b.KeepControl()
		return r.ResponseKind(), nil, r.Key() == kmsg.SASLHandshake.Int16()
	})
	p, err := producer(t, b.Connection(), "security.protocol=SASL_PLAINTEXT\n"+
		`sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required `+
		`awsRoleArn="arn:aws:iam::123456789012:role/writer" awsStsRegion="eu-west-1";`)
	must(t, err)
	if err := send(t, p); len(signed) == 0 {
		t.Fatal(err)
	}
	if request := <-signed; !strings.Contains(request, `"x-amz-credential":"ASIA`) {
		t.Errorf("not signed by the role: %s", request)
	}
}

func (v vault) testRotation(t *testing.T) {
	const protocol = "security.protocol=SASL_PLAINTEXT\n"
	guarded := func(password string, port int) *embedded.Broker {
		return testenv.Broker(t, kfake.Ports(port), kfake.EnableSASL(),
			kfake.Superuser("SCRAM-SHA-512", "alice", password))
	}
	msk := func(password string) string {
		return object(map[string]string{"username": "alice", "password": password})
	}
	provided := func(reference string) string {
		return provider + protocol + "sasl.mechanism=SCRAM-SHA-512\n" +
			fmt.Sprintf("sasl.username=${sm:%s:username}\nsasl.password=${sm:%[1]s:password}\n", reference)
	}
	for name, test := range map[string]struct {
		secret  func(password string) string
		sources func(arn string) (pipeline, connection string)
	}{
		"AmazonMSK_shape": {msk, func(arn string) (string, string) { return protocol, arn }},
		"name": {msk, func(string) (string, string) {
			return "config.providers.sm.param.region=eu-west-1", provided("name")
		}},
		"arn":     {msk, func(arn string) (string, string) { return provided(arn), "" }},
		"encoded": {msk, func(arn string) (string, string) { return provided(url.QueryEscape(arn)), "" }},
		"properties": {func(password string) string {
			return protocol + "sasl.mechanism=SCRAM-SHA-512\nsasl.username=alice\nsasl.password=" + password
		}, func(arn string) (string, string) { return "", arn }},
	} {
		t.Run(name, func(t *testing.T) {
			old, rotated := "old", `${not:a}"placeholder`
			if name == "properties" {
				rotated = "new"
			}
			b, arn := guarded(old, 0), v.create(t, name, test.secret(old))
			pipeline, connection := test.sources(arn)
			p, err := producer(t, b.Connection()+pipeline, connection)
			must(t, err)
			must(t, send(t, p))

			b.Close()
			port, _ := strconv.Atoi(strings.TrimPrefix(b.Address(), "127.0.0.1:"))
			guarded(rotated, port)
			_, err = v.PutSecretValue(t.Context(),
				&secretsmanager.PutSecretValueInput{SecretId: &arn, SecretString: new(test.secret(rotated))})
			must(t, err)
			must(t, send(t, p))
		})
	}
}

func (v vault) testCertificates(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate, which is for 127.0.0.1
	web.Close()
	identity := web.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(identity.PrivateKey)
	must(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: identity.Certificate[0]}))
	root := v.create(t, "root", object(map[string]string{"certificate": certificate}))
	mutual := v.create(t, "mutual", object(map[string]string{"certificate": certificate,
		"privateKey": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))}))
	pasted := v.create(t, "pasted", "{\r\n\"certificate\":\""+strings.ReplaceAll(certificate, "\n", "\r\n  ")+"\"\r\n}")
	file, err := v.CreateSecret(t.Context(),
		&secretsmanager.CreateSecretInput{Name: new("file"), SecretBinary: identity.Certificate[0]})
	must(t, err)
	for _, test := range []struct {
		clientAuth           tls.ClientAuthType
		pipeline, connection string
	}{
		{tls.NoClientCert, "", root},
		{tls.NoClientCert, "", pasted},
		{tls.NoClientCert, provider + "security.protocol=SSL\nssl.ca.pem=${sm:" + pasted + ":certificate}", ""},
		{tls.RequireAnyClientCert, provider + "ssl.truststore.certificates=${sm:" + root + ":certificate}", mutual},
		{tls.RequireAnyClientCert, "ssl.truststore.location=" + *file.ARN, mutual},
	} {
		b := testenv.Broker(t,
			kfake.TLS(&tls.Config{Certificates: []tls.Certificate{identity}, ClientAuth: test.clientAuth}))
		p, err := producer(t, b.Connection()+test.pipeline, test.connection)
		must(t, err)
		must(t, send(t, p))
	}
}

func (v vault) testFailures(t *testing.T) {
	text, members := v.create(t, "text", "hunter2"), v.create(t, "members", `{"password":"hunter2"}`)
	for _, test := range []struct {
		connection, want string
		invalid          bool
	}{
		{"arn:aws:secretsmanager:eu-west-1:123456789012:secret:absent-AbCdEf", "there is no secret", false},
		{provider + "sasl.password=${sm:" + text + ":password}", "is not a JSON object", true},
		{provider + "sasl.password=${sm:" + members + ":pasword}", "has no key pasword", true},
	} {
		_, err := producer(t, "bootstrap.servers=127.0.0.1:1", test.connection)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") ||
			config.IsInvalid(err) != test.invalid {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}
