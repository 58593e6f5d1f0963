printf 'FAIL sum.test.js\nAssertionError: expected 3 to equal 4\nTests: 1 failed\n'
exit 1
