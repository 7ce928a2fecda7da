<?php
// Prints the tokens of each file named. TOKEN_PARSE throws on a syntax error, as `php -l` does.
$tokens = fn($path) => token_get_all(file_get_contents($path), TOKEN_PARSE);
echo json_encode(array_map($tokens, array_slice($argv, 1)));
