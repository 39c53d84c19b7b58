module example.com/naps

go 1.19
