"""Recording which files a command touches, with ptrace and seccomp."""
