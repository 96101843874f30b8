module github.com/hostsfile/hostsfile/bench

go 1.24.7

require (
	github.com/docker/docker v28.5.2+incompatible
	github.com/goodhosts/hostsfile v0.1.7
	github.com/hostsfile/hostsfile v0.0.0
	github.com/txn2/txeh v1.8.1
)

require (
	github.com/AdaLogics/go-fuzz-headers v0.0.0-20240806141605-e8a1dd7889d6 // indirect
	github.com/asaskevich/govalidator v0.0.0-20210307081110-f21760c49a8d // indirect
	github.com/dimchansky/utfbom v1.1.1 // indirect
	github.com/gofrs/flock v0.13.0 // indirect
	github.com/google/renameio/v2 v2.0.1 // indirect
	github.com/magefile/mage v1.15.0 // indirect
	golang.org/x/sync v0.17.0 // indirect
	golang.org/x/sys v0.37.0 // indirect
	gotest.tools/v3 v3.5.2 // indirect
)

replace github.com/hostsfile/hostsfile => ../
