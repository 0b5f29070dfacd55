" Joist's assembly language: see docs/assembly.md.
if exists('b:current_syntax')
  finish
endif

syntax match jasmRegister /\<[A-Z_]\w*/
syntax match jasmLabel /@\w\+/
syntax match jasmDirective /^\s*\.\l\+\|?\w\+/
syntax match jasmNumber /\<\d[0-9_]*\%(#\w\+\|\%(\.\d\+\)\=[eE][-+]\=\d\+\|\.\d\+\|ms\|[smh]\)\=\|\$\\\=./
syntax keyword jasmKeyword fn end call tail ret fun with spawn spawn_link send raise goto if not
syntax keyword jasmKeyword match else when receive after switch try catch while for in
syntax match jasmEscape /\\./ contained
syntax match jasmInserted /{{\|{[^{}"]*}/ contained
syntax region jasmText start=/c\="/ end=/"/ contains=jasmEscape oneline
syntax region jasmText start=/\<f"/ end=/"/ contains=jasmEscape,jasmInserted oneline
syntax region jasmText start=/c\=\z("""\+\)\s*$/ end=/^\s*\z1/
syntax region jasmText start=/\<f\z("""\+\)\s*$/ end=/^\s*\z1/ contains=jasmInserted
syntax region jasmAtom start=/'/ end=/'/ contains=jasmEscape oneline
syntax match jasmComment /%.*/ contains=@Spell
syntax match jasmComment /\%^#!.*/
" Quotes alone on a line may open or close a text, so the state is found from the top.
syntax sync fromstart

highlight default link jasmRegister Identifier
highlight default link jasmLabel Label
highlight default link jasmDirective PreProc
highlight default link jasmNumber Number
highlight default link jasmKeyword Statement
highlight default link jasmEscape SpecialChar
highlight default link jasmInserted Special
highlight default link jasmText String
highlight default link jasmAtom Constant
highlight default link jasmComment Comment

let b:current_syntax = 'jasm'
