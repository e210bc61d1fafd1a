package vault

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/natron-cm/natron/internal/config"
)

// signedIdentity signs an STS GetCallerIdentity request with the host's AWS credentials.
// Vault sends it on, and so learns who the host is without seeing those credentials.
func signedIdentity(ctx context.Context, auth config.VaultAuth) (map[string]string, error) {
	const body = "Action=GetCallerIdentity&Version=2011-06-15"
	region, url := cmp.Or(auth.Region, "us-east-1"), "https://sts.amazonaws.com/"
	if auth.Region != "" {
		url = "https://sts." + auth.Region + ".amazonaws.com/"
	}
	settings, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithDefaultRegion(region))
	if err != nil {
		return nil, err
	}
	credentials, err := settings.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, fmt.Errorf("no AWS credentials: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
	if auth.ServerID != "" {
		request.Header.Set("X-Vault-AWS-IAM-Server-ID", auth.ServerID)
	}
	digest := sha256.Sum256([]byte(body))
	if err := signer.NewSigner().SignHTTP(ctx, credentials, request, hex.EncodeToString(digest[:]), "sts", region, time.Now()); err != nil {
		return nil, err
	}
	headers, err := json.Marshal(request.Header)
	encode := base64.StdEncoding.EncodeToString
	return map[string]string{
		"role": auth.Role, "iam_http_request_method": request.Method, "iam_request_url": encode([]byte(url)),
		"iam_request_body": encode([]byte(body)), "iam_request_headers": encode(headers),
	}, err
}
