package deploy

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/config"
)

// login is how one side of a connection, the producer's or the consumer's, signs in to Kafka.
type login struct {
	brokers             []string
	protocol, mechanism string
	// role is the one that IAM's login module assumes, or "".
	role             string
	ownCA, ownClient bool
}

const mechanismIAM = "AWS_MSK_IAM"

var roleOption = regexp.MustCompile(`awsRoleArn\s*=\s*["']?([^"'\s;]+)`)

func (f *lambda) login(side string) login {
	section := f.config.Root().OverriddenBy(side)
	text := func(names ...string) (value string) {
		for _, name := range names {
			found, _ := section.Lookup(name)
			value = cmp.Or(value, found)
		}
		return value
	}
	l := login{
		protocol: strings.ToUpper(text("security.protocol")),
		ownCA: text("ssl.truststore.location", "ssl.truststore.certificates", "ssl.ca.pem", "ssl.ca.location") != "" &&
			text("ssl.ca.location") != "probe",
		ownClient: text("ssl.keystore.location", "ssl.keystore.key", "ssl.key.location", "ssl.key.pem") != "",
	}
	for _, broker := range config.SplitList(text("bootstrap.servers", "metadata.broker.list")) {
		address, _ := kafka.BrokerAddress(broker) // the load has refused one that is none
		l.brokers = append(l.brokers, address)
	}
	if !strings.HasPrefix(l.protocol, "SASL") {
		return l
	}
	jaas := text("sasl.jaas.config")
	l.mechanism = cmp.Or(strings.ToUpper(text("sasl.mechanism", "sasl.mechanisms")), "PLAIN")
	if l.mechanism == "OAUTHBEARER" || strings.Contains(jaas, "IAMLoginModule") { // the load has refused any other
		l.mechanism = mechanismIAM
	}
	if option := roleOption.FindStringSubmatch(jaas); option != nil {
		l.role = option[1]
	}
	return l
}

// checkConnection refuses what loads here, and could not reach the cluster from Lambda.
func (f *lambda) checkConnection() error {
	l := f.login("producer")
	return errors.Join(
		refuse(l.mechanism == mechanismIAM && f.Cluster == "", "aws.msk.cluster.arn",
			"is required with AWS_MSK_IAM, to say what the role may do"),
		refuse(f.Cluster != "" && len(f.Subnets) == 0, "aws.subnets",
			"is required with an MSK cluster, whose brokers a function reaches only from their VPC"),
		refuse(len(f.Subnets) > 0 && len(f.SecurityGroups) == 0, "aws.security.groups", "is required with aws.subnets"),
		refuse(len(f.Subnets) == 0 && len(f.SecurityGroups) > 0, "aws.subnets", "is required with aws.security.groups"),
		refuse(f.VPCConnection != "" && f.Cluster == "", "aws.msk.cluster.arn",
			"is required with aws.msk.vpc.connection.arn"),
		refuse(f.Secret+f.CASecret != "" && l.protocol == "", "security.protocol",
			"is required with a secret: SASL_SSL for a password, or SSL for a certificate"),
		refuse(f.Secret != "" && l.mechanism == mechanismIAM, "aws.secret.arn", "has no use with AWS_MSK_IAM"),
		refuse(strings.Contains(f.text("sasl.jaas.config"), "awsProfileName"), "sasl.jaas.config",
			"names a profile, and a function has none; leave out awsProfileName"),
	)
}

func refuse(wrong bool, property, problem string) error {
	if wrong {
		return config.Invalid(property, problem)
	}
	return nil
}
