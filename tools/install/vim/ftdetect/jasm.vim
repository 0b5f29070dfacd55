autocmd BufRead,BufNewFile *.jasm setfiletype jasm
