echo 'curl: (6) Could not resolve host: registry.invalid'
exit 6
