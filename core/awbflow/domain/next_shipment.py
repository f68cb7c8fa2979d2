"""The words with which a mail turns to another shipment than its thread's. Render keeps them, and match heeds them."""

import re

_ANOTHER = (
    r"next|new|another|other|second|further|upcoming|prochaine?|nouvel(?:le)?|nouveau|autre|deuxième|n[aä]e?chste\w?"
    r"|neue\w?|weitere\w?|andere\w?|zweite\w?|pr[oó]xim[oa]|nuev[oa]|otr[oa]|siguiente|segund[oa]|prossim[oa]"
    r"|nuov[oa]|altr[oa]|nov[oa]|outr[oa]|volgende|nieuwe|tweede|następn\w+|kolejn\w+|now(?:a|ej|ą)|sonraki|yeni"
    r"|nästa|næste|neste|nya?|seuraava\w*|uu[sd]\w+|další|nov[áéou]{1,2}"
)
_SHIPMENT = (
    r"shipment|consignment|deliver(?:y|ies)|order|parcel|awb|waybill|envoi|exp[eé]di[cçt]|livraison|commande|colis"
    r"|sendung|lieferung|bestellung|env[ií]o|embarque|entrega|pedido|spedizion|invio|consegna|ordine|remessa"
    r"|encomenda|zending|levering|bestelling|przesył|wysył|dostaw|gönderi|sevkiyat|sändning|forsendelse|sending"
    r"|lähety|zásil"
)
NEXT_SHIPMENT = re.compile(
    rf"\b(?:{_ANOTHER})\s(?:\w+\s)?(?:{_SHIPMENT})|\b(?:{_SHIPMENT})\w{{0,4}}\s(?:suivant|siguiente|seguinte|successiv)"
    r"|下一?[票批]|新的?一?[票批]|次回|次の(?:出荷|貨物)|다음 ?(?:선적|화물)",
    re.IGNORECASE,
)
