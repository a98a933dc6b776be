/* company: the unproven fields that must be rewritten along with a guess, if a strict parser is to accept it.
 */
#pragma once

#include "analyzer/search/guess.h"
#include "analyzer/search/resize.h"

enum company {
    COMPANY_NONE,
    COMPANY_ENCLOSING, /* guesses that end with it, or round it and with a known span */
    COMPANY_WIDE,      /* the same without single bytes that end elsewhere, which are often chance */
    COMPANY_ALIKE,     /* enclosing guesses of its own shape that look like containers, and a total size */
    COMPANY_TWINS,     /* other fields that hold the same number */
    COMPANY_MIRRORS,   /* or that number before a copy of its content */
    COMPANY_LOOSE,     /* as COMPANY_ENCLOSING, with wide fields whose spans begin in unusual places */
    COMPANY_COUNT,
};

/* False if the guess has no such company. */
bool company_gather(const struct lab *lab, const struct guesses *guesses, const struct guess *guess,
                    enum company company, struct claim *claim);
/* Orders all but the first relation from the outermost in. */
void company_sort(struct claim *claim);
