/* The decoder that asn1c generates from x509.asn1: decode, check, and encode again as DER and XML. */
#include <stdlib.h>
#include <time.h>

#include <Certificate.h>

static int discard(const void *data, size_t size, void *context)
{
    (void)data, (void)size, (void)context;
    return 0;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    setenv("TZ", "UTC0", 1);
    tzset();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Certificate_t *certificate = NULL;
    if (ber_decode(NULL, &asn_DEF_Certificate, (void **)&certificate, data, size).code == RC_OK) {
        asn_check_constraints(&asn_DEF_Certificate, certificate, NULL, NULL);
        der_encode(&asn_DEF_Certificate, certificate, discard, NULL);
        xer_encode(&asn_DEF_Certificate, certificate, XER_F_BASIC, discard, NULL);
    }
    ASN_STRUCT_FREE(asn_DEF_Certificate, certificate);
    return 0;
}
