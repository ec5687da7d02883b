package dev

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/core/config"
)

func (s *session) welcome(endpoint, connection string) {
	broker, store := s.services.Broker.Address(), s.services.S3.URL()
	say := func(format string, args ...any) { fmt.Fprintf(s.Log, format+"\n", args...) }
	say("Kafka       %s\nRegistry    %s", broker, s.services.Registry.URL())
	say("S3          %s\nHTTP        %s", store, endpoint)
	say("Bucket      s3://%s, and the folder %s", strings.Join(s.buckets(), ", s3://"), s.Folder)
	say("Connection  %s\n\nTry:", connection)
	for _, f := range s.deployed() {
		if len(f.Topics) > 0 {
			say("  kcat -b %s -P -t %s < %s", broker, f.Topics[0], sampleInput(".jsonl"))
		}
		file := sampleInput(".csv")
		if f.S3 != nil {
			say("  cp %s %q", file, s.Folder)
			say("  AWS_ACCESS_KEY_ID=x AWS_SECRET_ACCESS_KEY=x aws --endpoint-url %s s3 cp %s s3://%s/",
				store, file, f.Bucket)
		}
		if f.HTTP != nil && f.Topic != "" && (f.callers.declared || strings.HasSuffix(file, ".csv")) {
			say("  %s", f.callers.curl(endpoint+"/topics/"+f.Topic, file))
		}
	}
	say("  sluice topics -c %s\n\nEvery secret, and a token that the stack would make, is %s.", connection, LocalSecret)
	say("Records show here, and saving a pipeline reloads it. Ctrl-C stops, and forgets everything.")
}

// sampleInput names a file of the folder for the commands to try.
func sampleInput(extension string) string {
	files, _ := filepath.Glob("*" + extension) // the pattern is right
	others, _ := filepath.Glob("sample.*")
	return cmp.Or(cmp.Or(files...), cmp.Or(others...), "FILE"+extension)
}

// callers is what an endpoint asks of a request.
type callers struct {
	// declared is set if the pipeline is meant to have an endpoint.
	declared bool
	// signature is the scheme. The secret and the token are as a command may show them, or "" if none is needed.
	signature, secret, token string
}

func callersOf(root config.Section) callers {
	shown := func(property, variable string) string {
		text, _ := root.Lookup(property)
		switch secrets := config.SplitList(text); {
		case len(secrets) == 0:
			return ""
		case slices.Contains(secrets, LocalSecret):
			return LocalSecret
		}
		return variable // a real one is not printed
	}
	signature, _ := root.Lookup("http.signature")
	return callers{
		declared: root.Has("http.auth"), signature: strings.ToLower(signature),
		secret: shown("http.signature.secrets", "$SECRET"), token: shown("http.tokens", "$TOKEN"),
	}
}

// curl returns the command that posts a file.
func (c callers) curl(url, file string) string {
	data, _ := os.ReadFile(file) // if there is none, the name decides
	in := Input{Name: file, Data: data}
	command := fmt.Sprintf("curl %s -H 'Content-Type: %s' --data-binary @%s", url, in.contentType(), file)
	if c.token != "" {
		command += fmt.Sprintf(` -H "Authorization: Bearer %s"`, c.token)
	}
	if c.signature == "github" {
		const header = ` -H "X-Hub-Signature-256: sha256=$(openssl dgst -sha256 -hmac %s -r %s | cut -d' ' -f1)"`
		command += fmt.Sprintf(header, c.secret, file)
	} else if c.signature != "" {
		command += " -H SIGNATURE_HEADER  # as http.signature=" + c.signature + " asks"
	}
	return command
}
