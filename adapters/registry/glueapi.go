package registry

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/sluice/sluice/adapters/awsconfig"
	"github.com/sluice/sluice/core/codec/wire"
)

// maxGlueAnswer is far more than the longest definition.
const maxGlueAnswer = 4 << 20

// glueError is AWS Glue's refusal of a request.
type glueError struct {
	Status        int    `json:"-"`
	Code          string `json:"__type"`
	Message       string
	operationName string
}

func (e *glueError) Error() string {
	text := fmt.Sprintf("%s: %.2000s", cmp.Or(e.Code, fmt.Sprint("HTTP ", e.Status)), e.Message)
	if e.Code == "AccessDeniedException" {
		text += "; allow glue:" + e.operationName
	}
	return text
}

// Is makes a missing registry, schema or version a [wire.ErrNotFound].
func (e *glueError) Is(target error) bool {
	return target == wire.ErrNotFound && e.Code == "EntityNotFoundException"
}

func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*glueError](err)
	return ok && refusal.Code == code
}

// isTransient reports whether the request may succeed later. Glue throttles with status 400.
func (e *glueError) isTransient() bool {
	return isTransient(e.Status) || strings.Contains(e.Code, "Throttl") || e.Code == "TooManyRequestsException" ||
		e.Code == "ConcurrentModificationException" || e.Code == "OperationTimeoutException"
}

// glueAPI signs and sends requests itself: the SDK's client for Glue would slow every function's start.
type glueAPI struct {
	GlueLocation
	Retries
	web     *http.Client
	session func() (glueSession, error)
}

// glueSession is what the SDK's configuration adds to the settings.
type glueSession struct {
	url, region string
	credentials aws.CredentialsProvider
}

func (g *glueAPI) where() string {
	if g.Endpoint != "" {
		return " at " + g.Endpoint
	} else if g.Region != "" {
		return " in " + g.Region
	}
	return ""
}

func openGlueSession(load awsconfig.Loader, location GlueLocation, role GlueRole) (glueSession, error) {
	cfg, err := load()
	if err != nil {
		return glueSession{}, err
	}
	s := glueSession{region: cmp.Or(location.Region, cfg.Region), credentials: cfg.Credentials}
	domain := "amazonaws.com"
	if strings.HasPrefix(s.region, "cn-") {
		domain += ".cn"
	}
	s.url = cmp.Or(location.Endpoint, os.Getenv("AWS_ENDPOINT_URL_GLUE"), aws.ToString(cfg.BaseEndpoint),
		"https://glue."+s.region+"."+domain)
	if isLocal(s.url) && role.ARN == "" && os.Getenv("AWS_ACCESS_KEY_ID") == "" && os.Getenv("AWS_PROFILE") == "" {
		// A stand-in, such as sluice dev's, needs no AWS account.
		s.region = cmp.Or(s.region, "us-east-1")
		s.credentials = awscredentials.NewStaticCredentialsProvider("local", "local", "")
	}
	if s.region == "" {
		return s, errors.New("no region is set; set the converter's region, or AWS_REGION")
	}
	if cfg.Region = s.region; role.ARN != "" {
		s.credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), role.ARN,
			func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = role.Session }))
	}
	return s, nil
}

func isLocal(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return ip.IsLoopback() || u.Hostname() == "localhost"
}

// call sends a request about a schema or a version, and again where that may help. Its error is an outage.
func (g *glueAPI) call(ctx context.Context, operation, about string, request glueRequest) (glueAnswer, error) {
	var answer glueAnswer
	doing := fmt.Sprintf("AWS Glue%s, %s for %s", g.where(), operation, about)
	err := g.repeat(ctx, doing, func(int) (again bool, err error) {
		answer, err = g.send(ctx, operation, request)
		refusal, refused := errors.AsType[*glueError](err)
		return refused && refusal.isTransient() || isDropped(err), err
	})
	return answer, err
}

func (g *glueAPI) send(ctx context.Context, operation string, body glueRequest) (answer glueAnswer, _ error) {
	request, err := g.sign(ctx, operation, body)
	if err != nil {
		return answer, err
	}
	response, err := g.web.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxGlueAnswer))
	if response.StatusCode == http.StatusOK {
		return answer, decoder.Decode(&answer)
	}
	refusal := &glueError{Status: response.StatusCode, operationName: operation}
	_ = decoder.Decode(refusal) // what is not JSON leaves the status
	code, _, _ := strings.Cut(cmp.Or(refusal.Code, response.Header.Get("X-Amzn-Errortype")), ":")
	refusal.Code = code[strings.LastIndexByte(code, '#')+1:]
	return answer, refusal
}

func (g *glueAPI) sign(ctx context.Context, operation string, body glueRequest) (*http.Request, error) {
	session, err := g.session()
	if err != nil {
		return nil, err
	}
	identity, err := session.credentials.Retrieve(ctx)
	if err != nil {
		return nil, errors.New("getting AWS credentials: " + err.Error()) // not wrapped, as the SDK has tried again
	}
	data, _ := json.Marshal(body) // it has only strings and numbers
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, session.url, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", "AWSGlue."+operation)
	sum := sha256.Sum256(data)
	hash := hex.EncodeToString(sum[:])
	return request, v4.NewSigner().SignHTTP(ctx, identity, request, hash, "glue", session.region, time.Now())
}
