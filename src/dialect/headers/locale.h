// The categories of a locale. Only the host can use one.
#pragma once

#define LC_ADDRESS 9
#define LC_ADDRESS_MASK 512
#define LC_ALL 6
#define LC_ALL_MASK 8127
#define LC_COLLATE 3
#define LC_COLLATE_MASK 8
#define LC_CTYPE 0
#define LC_CTYPE_MASK 1
#define LC_GLOBAL_LOCALE LC_GLOBAL_LOCALE
#define LC_IDENTIFICATION 12
#define LC_IDENTIFICATION_MASK 4096
#define LC_MEASUREMENT 11
#define LC_MEASUREMENT_MASK 2048
#define LC_MESSAGES 5
#define LC_MESSAGES_MASK 32
#define LC_MONETARY 4
#define LC_MONETARY_MASK 16
#define LC_NAME 8
#define LC_NAME_MASK 256
#define LC_NUMERIC 1
#define LC_NUMERIC_MASK 2
#define LC_PAPER 7
#define LC_PAPER_MASK 128
#define LC_TELEPHONE 10
#define LC_TELEPHONE_MASK 1024
#define LC_TIME 2
#define LC_TIME_MASK 4
