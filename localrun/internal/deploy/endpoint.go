package deploy

import (
	"strings"

	"github.com/sluice/sluice/localrun/internal/deploy/stack"
)

func (b *builder) addEndpoint(f *lambda, grants *policy) error {
	public := !strings.EqualFold(f.text("http.auth"), "iam")
	url := stack.Object{"TargetFunctionArn": stack.Ref(f.ownID("Function.Arn")), "AuthType": "AWS_IAM"}
	b.Add(f.ownID("Url"), stack.URL, url)
	b.Outputs[f.ownID("Endpoint")] = stack.Ref(f.ownID("Url.FunctionUrl"))
	if public { // Lambda lets everyone in, which takes both permissions, and the function does the checking
		url["AuthType"] = "NONE"
		function := stack.Ref(f.ownID("Function"))
		b.Add(f.ownID("UrlPermission"), stack.Permission, stack.Object{
			"FunctionName": function, "Principal": "*", "Action": "lambda:InvokeFunctionUrl",
			"FunctionUrlAuthType": "NONE",
		})
		b.Add(f.ownID("InvokePermission"), stack.Permission, stack.Object{
			"FunctionName": function, "Principal": "*", "Action": "lambda:InvokeFunction",
			"InvokedViaFunctionUrl": true,
		})
	}
	if f.makesToken {
		b.Add(f.ownID("Token"), stack.Secret, b.withKey(stack.Object{
			"Description": "The bearer tokens of the HTTP function, separated by commas",
			// A change here would make CloudFormation generate another token.
			"GenerateSecretString": stack.Object{
				"SecretStringTemplate": "{}", "GenerateStringKey": "http.tokens",
				"PasswordLength": 48, "ExcludePunctuation": true,
			},
		}, "KmsKeyId"))
		b.Outputs[f.ownID("TokenSecret")] = stack.Ref(f.ownID("Token"))
		grants.allow("ReadToken", "secretsmanager:GetSecretValue", stack.Ref(f.ownID("Token")))
	}
	return nil
}
